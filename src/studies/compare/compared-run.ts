import { errorOf } from '../../model/scores.js';
import type { RunRecord } from '../../results/record.js';
import type { Result } from '../../results/result.js';
import type { GridPoint } from './grid.js';
import type { Step } from './measures.js';

export interface ComparedRun {
  readonly result: Result;
  readonly curve: readonly Step[];
  /** Its values for those of the grid's names that make a difference to its solver. */
  readonly grid: GridPoint;
}

export function curveOf({ result, history, costs = [] }: RunRecord): Step[] {
  return costs.map(({ bytes, seconds, simulated }, i) => {
    const { round, distance, disagreement, cost, costGap, gradientNorm, test, loss } = history[i];
    const { gradientEvaluations } = history[i];
    return {
      ...{ round, bytes, seconds: result.seconds.setup + seconds, distance, gradientEvaluations },
      ...{
        disagreement,
        cost,
        costGap,
        gradientNorm,
        testError: errorOf(test),
        runningLoss: loss,
        simulated,
      },
    };
  });
}
