// How a run on split columns ended, and what to do about it, in a sentence or two.

import { columnSolver } from '../../solvers/catalogue.js';
import { counted, grouped, rounded } from '../../text.js';
import type { Ending } from '../loop.js';
import { streamVerdict } from '../stream-verdict.js';
import type { ColumnEngine } from './engine.js';

export function columnVerdict(engine: ColumnEngine, ending: Ending, rounds: number): string {
  const { prepared, scores, stopping } = engine;
  const { settings, feed } = prepared.plan;
  const { exchange, steps } = columnSolver(settings.solver);
  const passes = (rounds * prepared.job.rowsPerRound) / (feed.whole?.rows.rows ?? 1);
  const after = !stopping
    ? `after ${counted(scores.tally.rows, 'row')}`
    : `after ${counted(rounds, 'round')}${steps ? ` (${passesText(passes)})` : ''}`;
  const moreSteps = exchange === 'consensus' && settings.nodes > 1 ? ', or raise --steps' : '';

  if (ending.status === 'diverged') {
    if (!stopping && settings.loss !== 'squared')
      return `Diverged ${after}: the weights overflowed. Lower --mu or --lambda.`;
    return `Diverged ${after}: the ${stopping ? 'cost' : 'loss'} grew far beyond that of no model at all. Lower ${steps ? '--mu' : 'rho'}${moreSteps}.`;
  }
  if (!stopping)
    return ending.status === 'max-rounds'
      ? `Stopped ${after}, at the limit that --rounds sets.`
      : streamVerdict(ending, scores.tally.rows);
  if (ending.status === 'interrupted') return `Interrupted ${after}.`;
  if (ending.status === 'converged')
    return `Converged ${after}, to within ${rounded(settings.tol as number)} of the centralised answer.`;
  if (ending.status === 'finished')
    return `Finished ${after}.${steps?.shrink ? ' Its steps shrink, so it only drifts towards the centralised answer.' : ''}`;

  const known =
    stopping.bound < 1 ? ` It is within ${rounded(stopping.bound, 2)} of the centralised answer.` : '';
  const more = moreSteps ? '--rounds, --lambda or --steps' : '--rounds or --lambda';
  return `Stopped at the limit, ${after}, before converging.${known} Raise ${more}, or try ${steps ? '--step auto' : 'another --param rho'}.`;
}

function passesText(passes: number): string {
  const text = passes < 100 ? rounded(passes) : grouped(Math.round(passes));
  return `${text} ${text === '1' ? 'pass' : 'passes'}`;
}
