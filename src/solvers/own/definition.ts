import { InputError } from '../../errors.js';
import { firstLine, loadOwnModule, placeOfError } from '../../files/own-module.js';
import { gradientSolver } from '../gradient/definition.js';
import type { GradientMethod } from '../gradient/method.js';
import { parametersFrom } from '../parameters.js';
import { GAMMA } from '../shared/gamma.js';
import type { SolverDefinition } from '../solver.js';
import { type Solver, stateNamesOf } from './types.js';

const METHODS = ['init', 'message', 'update', 'estimate'] as const;

/** A user's module, in either form: equations on all nodes, which have a `round`, or the methods of one node. */
export async function loadOwnSolver(path: string): Promise<SolverDefinition> {
  const isEquations = (exported?: { round?: unknown; init?: unknown }): boolean =>
    exported?.round !== undefined && exported.init === undefined;
  const exported = await loadOwnModule<object>(path, 'solver', (own) =>
    isEquations(own) ? ['round'] : METHODS,
  );
  if (!isEquations(exported)) return perNodeSolver(path, exported as Solver<unknown>);

  function guard<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw new InputError(`${placeOfError(path, error)}: ${firstLine(error)}`);
    }
  }
  const method = exported as GradientMethod;
  const { step } = method;
  if (typeof step !== 'function' && !(Number.isFinite(step) && step > 0))
    throw new InputError(
      `${path} needs a step: its default α as a multiple of 1/S, above 0, such as step: 0.5.`,
    );
  return gradientSolver(path, method, guard);
}

/** Without the module, it tells only what holds for any solver that describes one node. */
export function perNodeSolver(path: string, solver?: Solver<unknown>): SolverDefinition {
  return {
    name: path,
    endsAt: 'optimum',
    parameters: { gamma: { ...GAMMA, blame: undefined }, ...declaredBy(solver) },
    refuses: { otherLoss: 'it is given H and T, and chooses its loss itself' },
    hidesState: solver && !stateNamesOf(solver),
    memory: ({ beta, hidden, outputs }) => ({
      node: (rows) => 8 * rows * (hidden + outputs) + 4 * beta,
      slot: beta,
      squares: 2,
    }),
    async start(site) {
      const { runPerNode } = await import('./adapter.js');
      return runPerNode(site, solver as Solver<unknown>, path);
    },
  };
}

/** Anything but defaults under `parameters` is the module's own affair. */
function declaredBy(solver?: Solver<unknown>): SolverDefinition['parameters'] {
  try {
    return parametersFrom(solver?.parameters);
  } catch {
    return {};
  }
}
