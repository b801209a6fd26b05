import { linkCount, linksOf } from '../../graph/graph.js';
import { layoutOf } from '../../graph/layouts.js';
import type { Graph } from '../../graph/types.js';
import type { NetworkLayout } from '../../results/report-data.js';
import { fittingAxis, scaleOf } from './axes.js';
import { COLOURS, chart, GREY, INK, layer, type Spec } from './style.js';

const SIDE = 380;
/** More nodes than this are drawn by squares, of a grid with CELLS to a side. */
const MOST_NODES = 1000;
const CELLS = 48;
const MOST_LINKS = 2500;
const MOST_NUMBERED = 30;
/** Nodes closer than this would have their numbers overlap. */
const NUMBER_ROOM = 0.04;

/** Places the nodes, or squares of them. `worstOf` turns a value for each node into the largest at each place. */
export function networkLayoutOf(graph: Graph): {
  layout: NetworkLayout;
  worstOf(values: Float64Array): Float64Array;
} {
  const positions = layoutOf(graph);
  if (graph.nodes <= MOST_NODES) {
    const links =
      linkCount(graph) <= MOST_LINKS
        ? Int32Array.from([...linksOf(graph)].flatMap(({ from, to }) => [from, to]))
        : undefined;
    return { layout: { positions, isGrid: false, links }, worstOf: (values) => values };
  }
  const steps = Int32Array.from(positions, (position) => Math.min(CELLS - 1, Math.floor(position * CELLS)));
  const cellOf = Array.from(
    { length: graph.nodes },
    (_, node) => steps[2 * node] * CELLS + steps[2 * node + 1],
  );
  const cells = [...new Set(cellOf)];
  const centres = Float64Array.from(
    cells.flatMap((cell) => [Math.floor(cell / CELLS), cell % CELLS]),
    (step) => (step + 0.5) / CELLS,
  );
  const worstOf = (values: Float64Array): Float64Array => {
    const worst = new Float64Array(CELLS ** 2).fill(Number.NaN);
    for (const [node, cell] of cellOf.entries())
      if (Number.isNaN(worst[cell]) || values[node] > worst[cell]) worst[cell] = values[node];
    return Float64Array.from(cells, (cell) => worst[cell]);
  };
  return { layout: { positions: centres, isGrid: true }, worstOf };
}

/** Places with no finite value are crosses, and have no links. */
export function networkChart(
  { positions, isGrid, links = new Int32Array() }: NetworkLayout,
  shading?: { readonly title: string; readonly values: Float64Array },
): Spec {
  const nodes = Array.from({ length: positions.length / 2 }, (_, node) => ({
    node,
    x: positions[2 * node],
    y: positions[2 * node + 1],
    value: shading?.values[node] ?? 0,
  }));
  const rules = Array.from({ length: links.length / 2 }, (_, link) => {
    const [from, to] = [nodes[links[2 * link]], nodes[links[2 * link + 1]]];
    return Number.isNaN(from.value + to.value) ? [] : { x: from.x, y: from.y, x2: to.x, y2: to.y };
  }).flat();
  const known = nodes.filter(({ value }) => Number.isFinite(value));
  const unit = (field: string): Spec => ({
    field,
    type: 'quantitative',
    scale: { domain: isGrid ? [0, 1] : [-0.04, 1.04], nice: false },
    axis: null,
  });
  const place = { x: unit('x'), y: unit('y') };
  const size = Math.max(25, Math.min(220, 12_000 / nodes.length));
  const dot = isGrid
    ? { type: 'square', size: (SIDE / CELLS) ** 2, opacity: 1 }
    : { type: 'circle', size, opacity: 1, stroke: INK, strokeWidth: 0.5 };
  const values = known.map(({ value }) => value);
  // A scale for one value would only suggest differences that are not there.
  const varies = new Set(values.map((value) => value.toPrecision(4))).size > 1;
  const color = shading && varies ? shadeOf(shading.title, values) : { value: COLOURS[0] };
  const absent = nodes.filter(({ value }) => !Number.isFinite(value));
  const hasRoom = (a: (typeof nodes)[number]): boolean =>
    nodes.every((b) => a === b || Math.hypot(a.x - b.x, a.y - b.y) > NUMBER_ROOM);
  return chart({
    width: SIDE,
    height: SIDE,
    layer: [
      layer(
        rules,
        { type: 'rule', color: GREY, strokeWidth: rules.length < 100 ? 1.2 : 0.6, opacity: 0.7 },
        { ...place, x2: { field: 'x2' }, y2: { field: 'y2' } },
      ),
      layer(known, dot, { ...place, color }),
      layer(
        absent,
        {
          type: 'point',
          shape: 'M-1,-1L1,1M-1,1L1,-1',
          size: isGrid ? 20 : 0.7 * size,
          stroke: COLOURS[1],
          opacity: 1,
        },
        place,
      ),
      layer(
        nodes.length <= MOST_NUMBERED && nodes.every(hasRoom) ? nodes : [],
        { type: 'text', dx: 12, dy: -11, fontSize: 11, color: INK },
        { ...place, text: { field: 'node' } },
      ),
    ],
  });
}

function shadeOf(title: string, values: readonly number[]): Spec {
  const { scale, guide } = scaleOf(fittingAxis(title, values), values);
  return {
    field: 'value',
    type: 'quantitative',
    scale: { ...scale, scheme: { name: 'viridis', extent: [0.15, 1] } },
    legend: { ...guide, tickCount: 4, title, gradientLength: SIDE - 20, titleLimit: SIDE },
  };
}
