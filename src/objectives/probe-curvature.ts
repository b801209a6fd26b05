import type { Cost } from './loss.js';

/** Quantities are standardised, so nearly all targets lie in this range. */
const TARGETS = [-4, -2, -1, 0, 1, 2, 4];
/** Outputs are probed in eighths up to 4 from their centre, and then ever further apart. */
const NEAR = Array.from({ length: 65 }, (_, i) => i / 8 - 4).concat(-16, -8, -6, 6, 8, 16);
const FAR = [-64, -32, 32, 64];
/** A Hessian that is this many times as large far out is taken to grow without end. */
const GROWTH = 1.5;
const MOST_PROBED_OUTPUTS = 16;

/**
 * The largest eigenvalue that a loss's Hessian shows as each output moves away from 0 and from its target, or Infinity
 * if it keeps growing. It reads no rows, so all nodes find the same. It is no proof, and no claim of convergence rests on it.
 */
export function probeCurvature(hessian: Cost['hessian'], outputs: number, isForClasses: boolean): number {
  const zero = new Float64Array(outputs);
  const largestAt = (offsets: readonly number[]): number => {
    let largest = 0;
    for (let m = 0; m < Math.min(outputs, MOST_PROBED_OUTPUTS); m++) {
      for (const target of targetsFor(m, outputs, isForClasses)) {
        for (const centre of [zero, target]) {
          for (const offset of offsets) {
            const output = centre.map((value, n) => value + (n === m ? offset : 0));
            largest = Math.max(largest, largestRowSum(hessian(output, target.slice())));
          }
        }
      }
    }
    return largest;
  };
  const [near, far] = [largestAt(NEAR), largestAt(FAR)];
  return far > GROWTH * near ? Infinity : Math.max(near, far);
}

/** Targets that differ in output `m`. */
function targetsFor(m: number, outputs: number, isForClasses: boolean): Float64Array[] {
  const targetOf = (entry: (n: number) => number): Float64Array =>
    Float64Array.from({ length: outputs }, (_, n) => entry(n));
  if (!isForClasses) return TARGETS.map((value) => targetOf((n) => (n === m ? value : 0)));
  const other = outputs === 1 ? -1 : (m + 1) % outputs;
  return [m, other].map((label) => targetOf((n) => (n === label ? 1 : -1)));
}

/** No eigenvalue is larger (Gershgorin). */
function largestRowSum(matrix: ArrayLike<ArrayLike<number>>): number {
  const sums = Array.from(matrix, (row) => Array.from(row).reduce((sum, entry) => sum + Math.abs(entry), 0));
  return Math.max(...sums);
}
