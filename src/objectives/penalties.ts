export const PENALTIES = ['l2', 'l1', 'kl'] as const;
export type Penalty = (typeof PENALTIES)[number];

/** r(w) for one weight. `prior` is the KL penalty's p. */
export function penaltyOf(penalty: Penalty, weight: number, prior: number): number {
  if (penalty === 'kl') return weight > 0 ? weight * Math.log(weight / prior) - weight + prior : prior;
  return penalty === 'l1' ? Math.abs(weight) : (weight * weight) / 2;
}
