import { scramble } from '../random.js';
import type { Problem } from './solver.js';

/** Whether the message from one node to another is lost in a round. Both ends, on any worker, get one answer. */
export function isLost(
  { linkLoss = 0, seed, graph }: Pick<Problem, 'linkLoss' | 'seed' | 'graph'>,
  round: number,
  from: number,
  to: number,
): boolean {
  return linkLoss > 0 && scramble(seed, round * graph.nodes + from, to) < linkLoss;
}
