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
