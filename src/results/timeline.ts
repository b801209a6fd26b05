import { thinned } from '../arrays.js';
import type { Observation, Result } from './result.js';

const MOST_POINTS = 1000;
const MOST_MARKS = 200;

export interface Mark {
  readonly round: number;
  readonly kind: 'failure' | 'join' | 'update';
}

/** A run's observations, with its faults and updates marked. Rounds before an update count back from it. */
export interface Timeline {
  readonly points: readonly Observation[];
  readonly marks: readonly Mark[];
}

/** What a timeline is made from. */
export interface RunHistory {
  readonly result: Result;
  readonly history: readonly Observation[];
  /** What came before an update. */
  readonly prelude?: Timeline;
}

export function timelineOf({ result, history, prelude }: RunHistory): Timeline {
  const faults = (result.events ?? []).flatMap(({ round, failed, joined }): Mark[] => [
    ...(round > 0 && failed.length > 0 ? [{ round, kind: 'failure' } as const] : []),
    ...(joined.length > 0 ? [{ round, kind: 'join' } as const] : []),
  ]);
  return {
    points: thinned([...(prelude?.points ?? []), ...history], MOST_POINTS),
    marks: thinned([...(prelude?.marks ?? []), ...faults], MOST_MARKS),
  };
}

/** The timeline as the next run sees it, which begins where this one ends. */
export function preludeOf({ points, marks }: Timeline, isUpdated: boolean): Timeline {
  const end = points.at(-1)?.round ?? 0;
  const earlier = <T extends { round: number }>(item: T): T => ({ ...item, round: item.round - end });
  return {
    points: points.map(earlier),
    marks: [...marks.map(earlier), ...(isUpdated ? [{ round: 0, kind: 'update' } as const] : [])],
  };
}
