import { NodeError } from '../../errors.js';
import { beat } from '../../pulse.js';
import { counted } from '../../text.js';
import { firstLine, loadOwnModule, placeOfError } from '../own-module.js';
import type { Cost } from './cost.js';

/** A user's cost, with its answers checked. */
export async function loadOwnCost(path: string, outputs: number): Promise<Cost> {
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
  return {
    gradient: checked('gradient', isVector, numbers),
    hessian: checked('hessian', isRowOf(isVector), `${counted(outputs, 'array')} of ${numbers}`),
  };
}
