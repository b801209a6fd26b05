/** The losses f(z, y) of a linear model's margin z. The label y is ±1, or under squared error any number. */
export const MARGIN_LOSSES = ['logistic', 'hinge', 'squared'] as const;
export type MarginLoss = (typeof MARGIN_LOSSES)[number];

/** κ, the most that f″ can be. The hinge has a corner instead, and is given the step sizes of the logistic loss. */
export const MOST_CURVATURE: Record<MarginLoss, number> = { logistic: 1 / 4, hinge: 1 / 4, squared: 1 };

export function lossAt(loss: MarginLoss, z: number, y = 1): number {
  if (loss === 'squared') return (z - y) ** 2 / 2;
  const margin = z * y;
  if (loss === 'hinge') return Math.max(0, 1 - margin);
  // log(1 + e⁻ᵐ), in a form that cannot overflow.
  return Math.max(0, -margin) + Math.log1p(Math.exp(-Math.abs(margin)));
}

/** f′(z, y) */
export function slopeAt(loss: MarginLoss, z: number, y = 1): number {
  if (loss === 'squared') return z - y;
  if (loss === 'hinge') return z * y < 1 ? -y : 0;
  return -y / (1 + Math.exp(z * y));
}

/** f″(z, y), given f′. */
export function curvatureAt(loss: Exclude<MarginLoss, 'hinge'>, slope: number): number {
  return loss === 'squared' ? 1 : Math.abs(slope) * (1 - Math.abs(slope));
}

/** The z that minimises f(z, y) + weight/2 · (z − centre)². A good `guess` saves steps. */
export function proximalPoint(
  loss: MarginLoss,
  y: number,
  centre: number,
  weight: number,
  guess: number,
): number {
  if (loss === 'squared') return (y + weight * centre) / (1 + weight);
  // The slope is between 0 and −y, which brackets the answer.
  let low = Math.min(centre, centre + y / weight);
  let high = Math.max(centre, centre + y / weight);
  if (loss === 'hinge') return Math.min(high, Math.max(low, y));

  // Newton's method, which bisects when its step would not fall in the nearer half of the bracket.
  for (let z = Math.min(high, Math.max(low, guess)); ; ) {
    const slope = slopeAt(loss, z, y);
    const residual = slope + weight * (z - centre);
    const step = residual / (curvatureAt(loss, slope) + weight);
    // The error that a step leaves is at most half its square.
    if (!(Math.abs(step) > 1e-7)) return z - step;
    if (residual > 0) high = z;
    else low = z;
    const next = Math.abs(step) < (high - low) / 2 ? z - step : (low + high) / 2;
    if (next === low || next === high) return next;
    z = next;
  }
}
