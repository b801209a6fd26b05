import { counted, grouped, rounded } from '../text.js';
import { gammaBound } from './gamma.js';
import { costOf } from './loss.js';
import type { Network } from './network.js';
import type { Settings } from './options.js';
import type { Part } from './result.js';
import type { Ending } from './rounds.js';

/** How the run ended, and what to do about it, in a sentence or two. */
export function verdict({ status, checks, solution }: Ending, settings: Settings, network: Network): string {
  const { round } = checks[checks.length - 1];
  const { solver, gamma, tol } = settings;
  const after = `after ${counted(round, 'round')}`;
  const chosen = solution && settings.c === 'auto' ? ' Leave-one-out error chose C.' : '';
  switch (status) {
    case 'converged':
      return `Converged ${after}, to an estimated distance below ${rounded(tol)}.${chosen}`;
    case 'finished':
      if (tol === 0) return `Finished ${after}.${chosen}`;
      return solution
        ? `Finished ${after}, but rounding may have left a distance of ${rounded(solution.error, 1)}. A lower --c would cut that.`
        : `Finished ${after}. This baseline does not aim at the centralised answer.`;
    case 'interrupted':
      return `Interrupted ${after}.`;
    case 'max-rounds':
      return `Stopped at the limit of ${counted(round, 'round')}, before converging. ${betterSolver(settings, network)}`;
    case 'diverged':
      return solver === 'dcelm' && gamma !== undefined
        ? `Diverged ${after}, with γ = ${rounded(gamma, 4)}. Keep --gamma below ${gammaBound(network.maxDegree)}.`
        : `Diverged ${after}: the nodes' weights kept moving apart, or overflowed.`;
  }
}

export function splitVerdict(parts: readonly Part[]): string {
  const converged = parts.filter(({ status }) => status === 'converged').length;
  const which =
    converged === parts.length ? 'Each' : converged === 0 ? 'None' : `Of those, ${grouped(converged)}`;
  return `The network split into ${grouped(parts.length)} parts. ${which} converged to the answer for its own rows. The model is the largest part's.`;
}

function betterSolver({ solver, redraw, loss }: Settings, { graph }: Network): string {
  if (costOf(loss)) return 'Raise --rounds, or lower --c.';
  if (graph.directed || redraw) {
    return solver === 'pushsum'
      ? 'Raise --rounds, or use --solver tree on fixed two-way links.'
      : 'Try --solver pushsum.';
  }
  return solver === 'admm' || solver === 'pushsum'
    ? 'Raise --rounds, or use --solver tree, which is exact.'
    : 'With --solver admm or tree it would arrive far sooner.';
}
