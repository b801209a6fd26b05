// The stage of a private model between h and the output layer, as `Features` has it.

import type { Layers } from '../model/architecture.js';
import { LEAST_LENGTH } from '../model/unit-rows.js';
import type { GraphBuilder, Value } from './graph.js';

export function unitRowsStage(graph: GraphBuilder, features: Value, { intercept, whitening }: Layers): Value {
  const whole = intercept
    ? graph.apply('Pad', [features, graph.integers([0, 0, 0, 1]), graph.numbers([1], [])])
    : features;
  const h = toUnitRows(graph, whole);
  if (!whitening) return h;
  const { mean, matrix } = whitening;
  // Scaling to length 1 between these two would change nothing.
  const centred = graph.apply('Sub', [h, graph.row(mean)]);
  return toUnitRows(
    graph,
    graph.apply('MatMul', [centred, graph.numbers(matrix, [mean.length, mean.length])]),
  );
}

function toUnitRows(graph: GraphBuilder, h: Value): Value {
  const length = graph.apply('Sqrt', [graph.sum(graph.apply('Mul', [h, h]))]);
  return graph.apply('Div', [h, graph.apply('Max', [length, graph.row([LEAST_LENGTH])])]);
}
