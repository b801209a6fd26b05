import type { Layers } from '../model/architecture.js';
import { GraphBuilder } from './graph.js';
import { hiddenStage } from './hidden.js';
import { inputStage } from './inputs.js';
import { outputStage } from './output.js';
import { unitRowsStage } from './unit-rows.js';

/** A model with all its preprocessing, in float64. Each stage takes a matrix with a row for each row of data. */
export function modelGraph(layers: Layers, beta: Float64Array): GraphBuilder {
  const { input, hidden, unitRows, output } = layers;
  const graph = new GraphBuilder(input.columns.map(({ name }) => name));
  const x = inputStage(graph, input);
  const h = hidden ? hiddenStage(graph, x, input.scale.length, hidden) : x;
  outputStage(graph, unitRows ? unitRowsStage(graph, h, layers) : h, beta, output);
  return graph;
}
