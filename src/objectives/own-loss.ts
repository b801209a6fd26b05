import { NodeError } from '../errors.js';
import { firstLine, loadOwnModule, placeOfError } from '../files/own-module.js';
import { beat } from '../heartbeat.js';
import { counted } from '../text.js';
import type { Cost, Loss } from './loss.js';

/** A user's loss, with its answers checked. */
export async function loadOwnLoss(path: string, outputs: number): Promise<Loss> {
  const own = await loadOwnModule<Cost>(path, 'loss', ['gradient', 'hessian']);
  const numbers = counted(outputs, 'finite number');
  const isRowOf = (isEntry: (entry: unknown) => boolean) => (row: unknown) =>
    (row as unknown[])?.length === outputs && Array.from(row as unknown[]).every(isEntry);
  const isVector = isRowOf(Number.isFinite);

  const checked =
    <Method extends keyof Cost>(method: Method, isRight: (answer: unknown) => boolean, shape: string) =>
    (output: Float64Array, target: Float64Array) => {
      try {
        beat();
        const answer = own[method](output, target) as ReturnType<Cost[Method]>;
        if (isRight(answer)) return answer;
        throw new TypeError(`it must return an array of ${shape}.`);
      } catch (error) {
        throw new NodeError(`${placeOfError(path, error)}: ${method} failed: ${firstLine(error)}`);
      }
    };
  const gradient = checked('gradient', isVector, numbers);
  return {
    curvature: 1,
    // The module gives no value. The trapezoid rule from the target is near enough to show that a cost is running away.
    value: (y, t) =>
      Array.from(gradient(y, t)).reduce((sum, slope, m) => sum + Math.abs(slope * (y[m] - t[m])) / 2, 0),
    gradient,
    hessian: checked('hessian', isRowOf(isVector), `${counted(outputs, 'array')} of ${numbers}`),
  };
}
