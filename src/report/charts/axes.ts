import type { Spec } from './style.js';

const MOST_TICKS = 7;

export interface Axis {
  readonly title: string;
  /** A log axis leaves out values that are not above 0. */
  readonly log?: boolean;
  readonly fromZero?: boolean;
  readonly whole?: boolean;
  /** A user's column may be years, or vary only in its last digits. */
  readonly isColumn?: boolean;
  /** A d3 format, where the size of the values should not choose it. */
  readonly format?: string;
  readonly ticks?: readonly number[];
}

export function canShow({ log }: Axis, value: number | undefined): value is number {
  return Number.isFinite(value) && (!log || (value as number) > 0);
}

export function rangeOf(values: readonly number[]): [least: number, most: number] {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** Chooses a log axis if the values span orders of magnitude. */
export function fittingAxis(title: string, values: readonly (number | undefined)[]): Axis {
  const shown = values.filter((value) => canShow({ title }, value));
  const [least, most] = shown.length > 0 ? rangeOf(shown) : [0, 0];
  return { title, log: least > 0 && most > 20 * least };
}

/** The encoding of `field` along an axis that spans `values`. */
export function along(field: string, axis: Axis, values: readonly number[]): Spec {
  const { scale, guide } = scaleOf(axis, values);
  return { field, type: 'quantitative', scale, axis: { title: axis.title, ...guide } };
}

/** A scale, with the ticks and number format of its axis or legend. */
export function scaleOf(axis: Axis, values: readonly number[]): { scale: Spec; guide: Spec } {
  const [least, most] = rangeOf(values);
  if (axis.log) {
    const { domain, ticks } = logTicks(least, most);
    const format = axis.format ?? (domain[0] < 1e-3 || domain[1] > 2e6 ? '~e' : ',');
    return {
      scale: {
        type: 'log',
        domain: axis.ticks ? [least, most] : domain,
        nice: false,
        padding: axis.ticks && 12,
      },
      guide: {
        values: axis.ticks ?? ticks,
        format,
        labelExpr: "replace(datum.label, 'e+0', '')",
        labelOverlap: false,
        labelFlush: false,
      },
    };
  }
  const size = Math.max(-least, most);
  // Values that hardly differ would get a magnified axis of identical labels.
  const margin = most - least > (axis.isColumn ? 1e-12 : 1e-4) * size ? 0 : 0.05 * size || 1;
  const format = axis.format ?? numberFormat(axis, size, most - least + 2 * margin);
  return {
    scale: {
      domain: [axis.fromZero ? Math.min(0, least) : least - margin, most + margin],
      nice: !axis.whole,
    },
    guide: {
      values: axis.ticks,
      tickCount: size > 1e5 * (most - least + margin) ? 3 : 5,
      tickMinStep: axis.whole && !axis.ticks ? 1 : undefined,
      format,
      // An SI prefix would otherwise make it 0M.
      labelExpr: axis.format === '~s' ? "datum.value ? datum.label : '0'" : undefined,
      labelFlush: false,
    },
  };
}

/** It has enough digits to tell the ticks apart. */
function numberFormat({ isColumn }: Axis, size: number, span: number): string {
  const digits = Math.ceil(Math.log10(size / span)) + 2;
  if (size > 0 && (size < 1e-3 || size >= 1e9)) return `.${Math.max(3, digits)}~e`;
  return `${isColumn && size < 1e4 ? '' : ','}.${Math.max(7, digits)}~r`;
}

/** Ticks at 1, 2 and 5 where the span is short, and otherwise at every so many powers of ten. */
function logTicks(least: number, most: number): { domain: [number, number]; ticks: number[] } {
  const [first, last] = [Math.floor(Math.log10(least)) - 1, Math.min(307, Math.ceil(Math.log10(most)) + 1)];
  const powers = Array.from({ length: last - first + 1 }, (_, i) => first + i);
  const steps = powers.flatMap((power) => [1, 2, 5].map((digit) => Number(`${digit}e${power}`)));
  const low = steps.findLast((step) => step <= least && step < most) ?? least;
  const high = steps.find((step) => step >= most && step > least) ?? most;
  const within = (tick: number): boolean => tick >= low && tick <= high;
  const stride = Math.ceil((Math.log10(high) - Math.log10(low)) / MOST_TICKS);
  const decades = powers.filter((power) => power % stride === 0).map((power) => Number(`1e${power}`));
  const fine = steps.filter(within);
  return { domain: [low, high], ticks: fine.length <= MOST_TICKS + 1 ? fine : decades.filter(within) };
}
