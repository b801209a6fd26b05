import { PADDING } from '../../kernels/backend.js';
import { Operators } from '../../kernels/operators.js';
import { parametersFrom } from '../parameters.js';
import type { SolverDefinition } from '../solver.js';
import { NEEDS_REPLIES } from '../solver.js';
import { type Constants, type Equations, equationsOf, inOrder, messagesOf, ofKind } from './equations.js';
import type { GradientMethod } from './method.js';
import { runEquations } from './rounds.js';

/** What a method sends and keeps is found from its equations, for which any numbers will do. */
const STAND_INS = { step: 1, smoothness: 1, convexity: 1, uptime: 1, spectrum: { second: 1, largest: 1 } };

/** The solver that runs a gradient method. `guard` wraps each call of the method's own code. */
export function gradientSolver(
  name: string,
  method: GradientMethod,
  guard: <T>(work: () => T) => T = (work) => work(),
): SolverDefinition {
  const equationsFor = (constants: Constants): Equations => guard(() => equationsOf(method, constants));
  const parameters = guard(() => parametersFrom(method.parameters));
  const defaults = Object.entries(parameters).map(([key, { choose }]) => [key, choose({ maxDegree: 1 })]);
  const equations = equationsFor({ ...STAND_INS, parameters: Object.fromEntries(defaults) });
  const needsReplies = ofKind('exchange', equations.round).some(
    ({ operation }) => 'matrix' in operation && operation.matrix !== 'push',
  );
  const variables = Object.values(equations.variables);
  // The variables are counted twice, for their copies under local steps.
  const kept = [
    ...inOrder([...variables, ...equations.start.values(), ...equations.round.values()]),
    ...variables,
  ];
  const bytesOf = (vectors: typeof kept, beta: number): number =>
    vectors.reduce((sum, { isNumber }) => sum + (isNumber ? 8 * PADDING : beta), 0);
  const { step } = method;
  return {
    name,
    endsAt: method.stalls ? 'near' : 'optimum',
    parameters,
    refuses: { ...(needsReplies && { oneWayLinks: NEEDS_REPLIES }), ...method.refuses },
    safeStep: (mixing) => (typeof step === 'function' ? guard(() => step(mixing)) : step),
    memory: ({ beta, triangle, hidden, row, isQuadratic, isBatched }) => ({
      node: (rows) =>
        bytesOf(kept, beta) +
        (isQuadratic && !isBatched
          ? beta + Math.min(triangle, Operators.bytes(hidden, rows), rows * row)
          : rows * row),
      slot: bytesOf(messagesOf(equations), beta),
      // Sparse rows need an L × L matrix only while that is small.
      squares: row < 8 * hidden ? 0 : 2,
    }),
    start: (site) => runEquations(site, equationsFor),
  };
}
