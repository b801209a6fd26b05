import { counted } from '../text.js';
import type { Ending } from './loop.js';

/** How a run ended whose rows were each predicted before they were learnt. */
export function streamVerdict({ status, refusal }: Ending, rows: number): string {
  const after = `after ${counted(rows, 'row')}`;
  if (refusal) return `Stopped ${after}, at bad input.`;
  return status === 'interrupted'
    ? `Interrupted ${after}.`
    : `Finished ${after}, each predicted before it was learnt.`;
}
