import type { Random } from '../random.js';

/** Beyond this factor either side of 1, α changes no outcome and would only overflow. */
const ALPHA_RANGE = 1e100;
/** Offsets this coarse add to a row count without rounding. */
const OFFSET_STEPS = 2 ** 20;

/**
 * An owner for each of `rows` rows, in ascending order, with the nodes' shares drawn from Dir(α, …, α).
 *
 * The share that a group of m nodes takes from itself and n others is Beta(mα, nα). So the nodes are halved
 * again and again, and a half that gets no row is not visited: a rare class costs little on a large network.
 */
export function dirichletOwners(rows: number, nodes: number, alpha: number, random: Random): Int32Array {
  const weight = Math.min(ALPHA_RANGE, Math.max(1 / ALPHA_RANGE, alpha));
  const owners = new Int32Array(rows);

  function deal(firstNode: number, count: number, from: number, to: number): void {
    if (Math.floor(from) === Math.floor(to)) return;
    if (count === 1) {
      owners.fill(firstNode, Math.floor(from), Math.floor(to));
      return;
    }
    const half = count >> 1;
    const cut = Math.min(to, from + (to - from) * beta(half * weight, (count - half) * weight, random));
    deal(firstNode, half, from, cut);
    deal(firstNode + half, count - half, cut, to);
  }

  // With a random offset, rounding to whole rows favours no node.
  const offset = random.integer(OFFSET_STEPS) / OFFSET_STEPS;
  deal(0, nodes, offset, offset + rows);
  return owners;
}

function beta(a: number, b: number, random: Random): number {
  return 1 / (1 + Math.exp(logOfGammaDraw(b, random) - logOfGammaDraw(a, random)));
}

/** Marsaglia and Tsang's method, in logarithms because half the draws at shape 0.001 underflow to zero. */
function logOfGammaDraw(shape: number, random: Random): number {
  const logUniform = () => Math.log(1 - random.uniform());
  if (shape < 1) return logOfGammaDraw(shape + 1, random) + logUniform() / shape;
  const d = shape - 1 / 3;
  for (;;) {
    const x = random.normal();
    const v = (1 + x / Math.sqrt(9 * d)) ** 3;
    if (v > 0 && logUniform() < (x * x) / 2 + d * (1 - v + Math.log(v))) return Math.log(d * v);
  }
}
