import type { Release } from './budget.js';
import type { MaskKeys } from './keys.js';
import type { MaskPlan } from './mask-plan.js';

/** What a job's workers need in order to mask its sums. */
export interface Masking {
  readonly plan: MaskPlan;
  readonly colluders: number;
  /** Agreed when the job starts. */
  readonly keys?: MaskKeys;
  /** Under `--epsilon`: the only sums that may be taken. */
  readonly releases?: readonly Release[];
}

/** The share of a release's variance that a node adds. It is whole even without the parts that the colluders know. */
export function noiseShare({ plan: { firsts }, colluders }: Masking, node: number): number {
  return firsts.includes(node) ? 1 / (firsts.length - colluders) : 0;
}
