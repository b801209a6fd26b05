import { shared } from '../../arrays.js';
import { Random } from '../../random.js';
import type { Experiment } from './experiments.js';

const INPUTS = 8;

/** A regression of any size, for timing: y = sin(Σ xⱼ) on uniform rows, with none held out. */
export function generatedExperiment(rows: number): Experiment {
  return {
    title: 'generated rows',
    settings: {
      nodes: 100,
      topology: 'geometric',
      hidden: 25,
      activation: 'sigmoid',
      weightScale: 1,
      c: 1,
      solver: 'dcelm',
      reference: false,
    },
    networks: {},
    shape: { rows, inputs: INPUTS, outputs: 1 },
    target: 'y',
    columnName: (index) => `x${index}`,
    async load({ seed }) {
      const random = new Random(seed, 'generated rows');
      const x = shared(Float64Array, rows * INPUTS);
      const y = shared(Float64Array, rows);
      for (let row = 0, at = 0; row < rows; row++) {
        let sum = 0;
        for (let column = 0; column < INPUTS; column++, at++) {
          x[at] = random.uniform(-1, 1);
          sum += x[at];
        }
        y[row] = Math.sin(sum);
      }
      return {
        train: { inputs: { rows, columns: INPUTS, values: x }, targets: { rows, columns: 1, values: y } },
      };
    },
  };
}
