/** Losses are functions of y·z, the margin with its label's sign. */
export const MARGIN_LOSSES = ['logistic', 'hinge'] as const;
export type MarginLoss = (typeof MARGIN_LOSSES)[number];

export function lossAt(loss: MarginLoss, margin: number): number {
  if (loss === 'hinge') return Math.max(0, 1 - margin);
  // log(1 + e⁻ᵐ), in a form that cannot overflow.
  return Math.max(0, -margin) + Math.log1p(Math.exp(-Math.abs(margin)));
}

export function logisticSlope(margin: number): number {
  return -1 / (1 + Math.exp(margin));
}
