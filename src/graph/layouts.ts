import { linksOf } from './graph.js';
import type { Graph } from './types.js';

/** Each step of a spring layout visits every pair of nodes. */
const MOST_ON_SPRINGS = 400;
const SPRING_STEPS = 200;

/** x and y of each node, in the unit square. */
export function layoutOf(graph: Graph): Float64Array {
  if (graph.positions) return graph.positions;
  return graph.nodes > MOST_ON_SPRINGS ? circleLayout(graph.nodes) : inUnitSquare(springLayout(graph));
}

/** In Fruchterman and Reingold's layout, all nodes repel, links attract, and the moves get smaller. */
function springLayout(graph: Graph): Float64Array {
  const positions = circleLayout(graph.nodes);
  const links = [...linksOf(graph)];
  const ideal = 1 / Math.sqrt(graph.nodes);
  const forces = new Float64Array(positions.length);
  const part = (a: number, b: number, strength: (squaredGap: number) => number): void => {
    const [x, y] = [positions[2 * a] - positions[2 * b], positions[2 * a + 1] - positions[2 * b + 1]];
    const push = strength(x * x + y * y + 1e-9);
    forces[2 * a] += push * x;
    forces[2 * a + 1] += push * y;
    forces[2 * b] -= push * x;
    forces[2 * b + 1] -= push * y;
  };
  const repulsion = (squaredGap: number): number => (ideal * ideal) / squaredGap;
  const attraction = (squaredGap: number): number => -Math.sqrt(squaredGap) / ideal;
  for (let left = SPRING_STEPS; left > 0; left--) {
    forces.fill(0);
    for (let a = 1; a < graph.nodes; a++) for (let b = 0; b < a; b++) part(a, b, repulsion);
    for (const { from, to } of links) part(from, to, attraction);
    for (let i = 0; i < forces.length; i += 2) {
      const move = Math.min(1, (0.1 * left) / SPRING_STEPS / Math.hypot(forces[i], forces[i + 1]));
      positions[i] += move * forces[i];
      positions[i + 1] += move * forces[i + 1];
    }
  }
  return positions;
}

function inUnitSquare(positions: Float64Array): Float64Array {
  const sides = [0, 1].map((axis) => positions.filter((_, i) => i % 2 === axis));
  const middles = sides.map((side) => (Math.min(...side) + Math.max(...side)) / 2);
  const extent = Math.max(...sides.map((side) => Math.max(...side) - Math.min(...side))) || 1;
  return positions.map((position, i) => 0.5 + (position - middles[i % 2]) / extent);
}

/** Nodes round a circle, clockwise from the top. */
export function circleLayout(nodes: number): Float64Array {
  const positions = new Float64Array(2 * nodes);
  for (let node = 0; node < nodes; node++) {
    const angle = (2 * Math.PI * node) / nodes;
    positions[2 * node] = (1 + Math.sin(angle)) / 2;
    positions[2 * node + 1] = (1 + Math.cos(angle)) / 2;
  }
  return positions;
}

/** Node 0 in the middle of a circle of the others. */
export function starLayout(nodes: number): Float64Array {
  const positions = new Float64Array(2 * nodes).fill(0.5);
  positions.set(circleLayout(nodes - 1), 2);
  return positions;
}

/** Nodes row by row, each in the middle of its cell. */
export function gridLayout(nodes: number, columns: number): Float64Array {
  const rows = Math.ceil(nodes / columns);
  const positions = new Float64Array(2 * nodes);
  for (let node = 0; node < nodes; node++) {
    positions[2 * node] = ((node % columns) + 0.5) / columns;
    positions[2 * node + 1] = (Math.floor(node / columns) + 0.5) / rows;
  }
  return positions;
}
