import type { Verdict } from '../../report/page.js';
import { spreadOf } from '../../statistics.js';
import { counted, duration, percent } from '../../text.js';
import type { SweepRecord } from './record.js';
import type { Measurement } from './sweep.js';

/** What more workers gained. Cases with more of them than cores say nothing of that, and are left out. */
export function sweepVerdict({ measurements, machine }: SweepRecord): Verdict {
  const fair = measurements.filter(({ workers }) => workers <= machine.cores);
  const { min: fewest, max: most } = spreadOf(fair.map(({ workers }) => workers));
  if (!(most > fewest))
    return {
      tone: 'plain',
      word: `A round took ${rangeText(measurements, ({ roundMicros }) => roundMicros.median / 1e6, duration)}.`,
      text: 'A speed-up needs two counts of --workers that fit on the cores.',
    };
  const widest = fair.filter(({ workers }) => workers === most);
  const gains = rangeText(
    widest,
    ({ speedUp }) => speedUp,
    (value) => `${value.toFixed(2)}×`,
  );
  const best = widest.reduce((a, b) => (b.speedUp > a.speedUp ? b : a));
  const where = `${best.solver} on ${counted(best.nodes, 'node')} (${best.topology}, L = ${best.hidden}), under ${best.scaling} scaling`;
  return {
    tone: 'plain',
    word: `${counted(most, 'worker')} ran at ${gains} the speed of ${fewest}.`,
    text: `That is an efficiency of ${rangeText(widest, ({ efficiency }) => efficiency, percent)}. The best case was ${where}.`,
  };
}

function rangeText(
  measurements: readonly Measurement[],
  value: (own: Measurement) => number,
  format: (value: number) => string,
): string {
  const { min, max } = spreadOf(measurements.map(value));
  return [...new Set([min, max].map(format))].join(' to ');
}
