import { LEAST_VARIANCE } from '../model/deskew.js';
import type { GraphBuilder, Value } from './graph.js';

/** Does what `Deskewer` does, to rows that are images of `side` × `side` pixels. */
export function deskewed(graph: GraphBuilder, images: Value, side: number): Value {
  const plus = (a: Value, b: Value): Value => graph.apply('Add', [a, b]);
  const times = (a: Value, b: Value): Value => graph.apply('Mul', [a, b]);
  const pixels = new Float64Array(side * side);
  const middle = (side - 1) / 2;
  const rows = graph.row(pixels.map((_, pixel) => Math.floor(pixel / side) - middle));
  const columns = graph.row(pixels.map((_, pixel) => (pixel % side) - middle));

  const ink = graph.apply('Relu', [images]);
  const mass = graph.sum(ink);
  const hasInk = graph.apply('Greater', [mass, graph.row([0])]);
  const shares = graph.apply('Div', [ink, graph.apply('Where', [hasInk, mass, graph.row([1])])]);
  const mean = (values: Value): Value => graph.sum(times(shares, values));
  const [meanRow, meanColumn] = [mean(rows), mean(columns)];
  const [down, across] = [graph.apply('Sub', [rows, meanRow]), graph.apply('Sub', [columns, meanColumn])];
  const variance = mean(times(down, down));
  const slant = graph.apply('Where', [
    graph.apply('Greater', [variance, graph.row([LEAST_VARIANCE])]),
    graph.apply('Div', [mean(times(down, across)), variance]),
    graph.row([0]),
  ]);

  // All pixels of a new row come from the same height, so the two axes can be interpolated in turn.
  // A blank image has means of 0 and no slant, and so stays as it is.
  const centred = interpolated(graph, graph.reshape(images, [side, side]), plus(rows, meanRow), 1, side);
  const from = plus(plus(columns, meanColumn), times(slant, rows));
  return graph.reshape(interpolated(graph, centred, from, 2, side), [side * side]);
}

/** Reads square images between their pixels along one axis, at `places` from the middle. Beyond the edges they are 0. */
function interpolated(graph: GraphBuilder, images: Value, places: Value, axis: number, side: number): Value {
  // With one zero before the image and two after it, both neighbours of every clipped place exist.
  const border = [0, 0, 0, 0, 0, 0].with(axis, 1).with(axis + 3, 2);
  const framed = graph.apply('Pad', [images, graph.integers(border)]);
  const place = graph.apply('Clip', [
    graph.reshape(graph.apply('Add', [places, graph.row([(side + 1) / 2])]), [side, side]),
    graph.numbers([0], []),
    graph.numbers([side + 1], []),
  ]);
  const first = graph.apply('Cast', [place], { to: { type: 'int64' } });
  const share = graph.apply('Sub', [place, graph.apply('Cast', [first], { to: { type: 'float64' } })]);
  const [before, after] = [first, graph.apply('Add', [first, graph.integers([1])])].map((index) =>
    graph.apply('GatherElements', [framed, index], { axis }),
  );
  return graph.apply('Add', [before, graph.apply('Mul', [share, graph.apply('Sub', [after, before])])]);
}
