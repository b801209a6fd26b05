// The second stage of an exported model: from x to h, as `Features` makes it.

import type { Activation } from '../kernels/backend.js';
import type { HiddenLayer } from '../model/architecture.js';
import { convolutionShape, FILTER_SIDE, WINDOW_SIDE, WINDOW_STRIDE } from '../model/convolution-shape.js';
import type { GraphBuilder, Value } from './graph.js';

const ACTIVATIONS: Record<Activation, (graph: GraphBuilder, z: Value, units: number) => Value> = {
  sigmoid: (graph, z) => graph.apply('Sigmoid', [z]),
  gaussian: (graph, z) => graph.apply('Exp', [graph.apply('Neg', [graph.apply('Mul', [z, z])])]),
  tanh: (graph, z) => graph.apply('Tanh', [z]),
  relu: (graph, z) => graph.apply('Relu', [z]),
  fourier(graph, z, units) {
    // Older runtimes have a sine in float64, but no cosine.
    const cosine = graph.apply('Sin', [graph.apply('Add', [z, graph.row([Math.PI / 2])])]);
    return graph.scale(cosine, new Float64Array(units).fill(Math.sqrt(2 / units)));
  },
  conv: (graph, z) => graph.apply('Sqrt', [graph.apply('Relu', [z])]),
};

/** Returns h, which is rows × L, for an x of rows × `inputs`. */
export function hiddenStage(graph: GraphBuilder, x: Value, inputs: number, hidden: HiddenLayer): Value {
  const { activation, weight, bias } = hidden;
  const sums =
    activation === 'conv'
      ? convolved(graph, x, inputs, hidden)
      : graph.apply('MatMul', [x, transposed(graph, weight, inputs)]);
  return ACTIVATIONS[activation](graph, graph.apply('Add', [sums, graph.row(bias)]), bias.length);
}

/** The transpose of a matrix that has `columns` columns. */
function transposed(graph: GraphBuilder, matrix: Float64Array, columns: number): Value {
  const rows = matrix.length / columns;
  const entries = matrix.map((_, at) => matrix[(at % rows) * columns + Math.floor(at / rows)]);
  return graph.numbers(entries, [columns, rows]);
}

/** Filters, ReLU and the means over windows. They are products, since onnxruntime has Conv and AveragePool only in float32. */
function convolved(graph: GraphBuilder, x: Value, inputs: number, { weight, bias }: HiddenLayer): Value {
  const { places, windows, filters } = convolutionShape(inputs, bias.length);
  const [side, taps] = [Math.sqrt(inputs), FILTER_SIDE ** 2];
  const offsetOf = (index: number, width: number): number =>
    Math.floor(index / width) * side + (index % width);
  const pixels = new Int32Array(places ** 2 * taps).map(
    (_, at) => offsetOf(Math.floor(at / taps), places) + offsetOf(at % taps, FILTER_SIDE),
  );
  const patches = graph.apply('Gather', [x, graph.integers(pixels, [places ** 2, taps])], { axis: 1 });
  const responses = graph.apply('Relu', [graph.apply('MatMul', [patches, transposed(graph, weight, taps)])]);

  // A window's mean is the mean over its rows, and then over its columns.
  const shares = new Float64Array(windows * places).map((_, at) => {
    const offset = (at % places) - Math.floor(at / places) * WINDOW_STRIDE;
    return offset >= 0 && offset < WINDOW_SIDE ? 1 / WINDOW_SIDE : 0;
  });
  const pool = graph.numbers(shares, [windows, places]);
  const overRows = graph.apply('MatMul', [pool, graph.reshape(responses, [places, places * filters])]);
  const means = graph.apply('MatMul', [pool, graph.reshape(overRows, [windows, places, filters])]);

  // The units run filter by filter, and the last filter may give only some of its windows.
  const units = graph.reshape(graph.apply('Transpose', [means], { perm: [0, 3, 1, 2] }), [
    filters * windows ** 2,
  ]);
  const [start, end, axis] = [0, bias.length, 1].map((value) => graph.integers([value]));
  return graph.apply('Slice', [units, start, end, axis]);
}
