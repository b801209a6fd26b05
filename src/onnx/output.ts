// The last stage of an exported model: from h to the answers that `predict` prints.

import type { OutputLayer } from '../model/architecture.js';
import { temperatureOf } from '../model/probabilities.js';
import type { GraphBuilder, Value } from './graph.js';

/** Declares the graph's outputs. `beta` has a row for each column of h. */
export function outputStage(graph: GraphBuilder, h: Value, beta: Float64Array, output: OutputLayer): void {
  const { classes, scale, shift } = output;
  const width = scale.length;
  const products = graph.apply('MatMul', [h, graph.numbers(beta, [beta.length / width, width])]);
  const y = graph.apply('Add', [graph.scale(products, scale), graph.row(shift)]);
  if (!classes) {
    if (width === 1) graph.output({ name: 'prediction', type: 'float64' }, graph.reshape(y, []));
    else graph.output({ name: 'prediction', type: 'float64', width }, y);
    return;
  }

  // Two classes share one output, which is measured against a 0 for the first. ArgMax gives a tie to the first, as Coppice does.
  const odds = width === 1 ? graph.apply('Pad', [y, graph.integers([0, 1, 0, 0])]) : y;
  const chosen = graph.apply('ArgMax', [odds], { axis: 1, keepdims: 0 });
  graph.output({ name: 'prediction', type: 'string' }, graph.apply('Gather', [graph.texts(classes), chosen]));
  const temperature = temperatureOf(output);
  if (temperature) {
    const logOdds = graph.apply('Div', [odds, graph.row([temperature])]);
    graph.output(
      { name: 'probabilities', type: 'float64', width: classes.length },
      graph.apply('Softmax', [logOdds], { axis: 1 }),
    );
  }
  graph.output({ name: 'outputs', type: 'float64', width }, y);
}
