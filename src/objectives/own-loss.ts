import { InputError, NodeError } from '../errors.js';
import { firstLine, loadOwnModule, placeOfError } from '../files/own-module.js';
import { beat } from '../heartbeat.js';
import { counted } from '../text.js';
import type { Cost, Loss } from './loss.js';
import { probeCurvature } from './probe-curvature.js';

type Method = 'value' | 'gradient' | 'hessian';

/** A user's loss, with its answers checked. */
export async function loadOwnLoss(path: string, outputs: number, isForClasses: boolean): Promise<Loss> {
  const own = await loadOwnModule<Cost>(path, 'loss', ['gradient', 'hessian']);
  // Modules that were written before these two names meant anything may use them for helpers of their own.
  const hasValue = typeof own.value === 'function';
  let curvature = typeof own.curvature === 'function' ? undefined : own.curvature;
  if (curvature !== undefined && !(Number.isFinite(curvature) && curvature > 0))
    throw new InputError(
      `The curvature in ${path} must be a number above 0: the largest eigenvalue that its Hessian can have.`,
    );

  const numbers = counted(outputs, 'finite number');
  const isRowOf = (isEntry: (entry: unknown) => boolean) => (row: unknown) =>
    (row as unknown[])?.length === outputs && Array.from(row as unknown[]).every(isEntry);
  const isVector = isRowOf(Number.isFinite);
  const checked =
    <Name extends Method>(method: Name, isRight: (answer: unknown) => boolean, shape: string) =>
    (output: Float64Array, target: Float64Array) => {
      try {
        beat();
        const answer = (own as Loss)[method](output, target) as ReturnType<Loss[Name]>;
        if (isRight(answer)) return answer;
        throw new TypeError(`it must return ${shape}.`);
      } catch (error) {
        throw new NodeError(`${placeOfError(path, error)}: ${method} failed: ${firstLine(error)}`);
      }
    };
  const gradient = checked('gradient', isVector, `an array of ${numbers}`);
  const hessian = checked(
    'hessian',
    isRowOf(isVector),
    `an array of ${counted(outputs, 'array')} of ${numbers}`,
  );
  const byTrapezoidRule: Loss['value'] = (y, t) =>
    Array.from(gradient(y, t)).reduce((sum, slope, m) => sum + Math.abs(slope * (y[m] - t[m])) / 2, 0);
  // A value may overflow at a trial point, which is then turned down.
  const isValue = (answer: unknown): boolean => Number.isFinite(answer) || answer === Infinity;

  return {
    gradient,
    hessian,
    value: hasValue ? checked('value', isValue, 'a number') : byTrapezoidRule,
    isValueRough: !hasValue,
    // Only some solvers ask for it, so the others can take a loss that has none.
    get curvature(): number {
      curvature ??= probeCurvature(hessian, outputs, isForClasses);
      if (curvature > 0 && curvature < Infinity) return curvature;
      throw new InputError(
        `This solver needs a bound on the Hessian of ${path}, and probing found none. Add one that holds for the outputs that you expect, as in curvature: 10, or use --solver tree.`,
      );
    },
  };
}
