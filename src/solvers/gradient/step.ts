import { parseNumber, rounded } from '../../text.js';

/** A gradient method's α: a number, or a multiple of 1/S. */
export type Step = number | `${number}/S`;

/** How a gradient method steps. */
export interface Stepping {
  readonly step: Step;
  /** The rows in a stochastic gradient. */
  readonly batch?: number;
  /** The gradient steps in a round. */
  readonly localSteps: number;
  readonly uptime: number;
}

export function parseStep(given: number | string): Step | undefined {
  const multiple = /^(.*)\/\s*S\s*$/i.exec(String(given))?.[1];
  const value = parseNumber(multiple ?? given);
  if (!(value > 0 && value < Infinity)) return undefined;
  return multiple === undefined ? value : `${value}/S`;
}

export function stepSize(step: Step, smoothness: number): number {
  return typeof step === 'number' ? step : Number.parseFloat(step) / smoothness;
}

/** In both its forms, once S is known: `0.7/S = 0.0031`. */
export function stepText(step: Step | 'auto', smoothness?: number): string {
  if (step === 'auto' || !smoothness) return String(step);
  const size = stepSize(step, smoothness);
  return `${rounded(size * smoothness)}/S = ${rounded(size)}`;
}
