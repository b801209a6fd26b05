import { counted, rounded } from '../text.js';
import { gammaBound } from './gamma.js';
import type { Settings } from './options.js';
import type { Status } from './result.js';

/** How the run ended, and what to do about it, in a sentence or two. */
export function verdict(status: Status, round: number, settings: Settings, maxDegree: number): string {
  const after = `after ${counted(round, 'round')}`;
  switch (status) {
    case 'converged':
      return `Converged ${after}, to an estimated distance below ${rounded(settings.tol)}.`;
    case 'finished':
      return `Finished ${after}.`;
    case 'interrupted':
      return `Interrupted ${after}.`;
    case 'max-rounds':
      return `Stopped at the limit of ${counted(round, 'round')}, before converging. Raise --rounds to go on.`;
    case 'diverged':
      return settings.gamma === undefined
        ? `Diverged ${after}.`
        : `Diverged ${after}, with γ = ${rounded(settings.gamma, 4)}. Keep --gamma below ${gammaBound(maxDegree)}.`;
  }
}
