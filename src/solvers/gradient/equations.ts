// Turns a method's functions into a graph of operations, and checks that it can be run.

import { quoted } from '../../text.js';
import type { GradientMethod, Terms, Variables } from './method.js';
import { type MatrixName, type Operation, Vector } from './vector.js';

/** The numbers among a method's terms. */
export type Constants = Pick<
  Terms,
  'step' | 'smoothness' | 'convexity' | 'spectrum' | 'uptime' | 'parameters'
>;

/** Variables, each with the vector that is to replace it. */
export type Assignments = ReadonlyMap<Vector, Vector>;

export interface Equations {
  readonly variables: Variables;
  readonly start: Assignments;
  readonly round: Assignments;
}

export function equationsOf(method: GradientMethod, constants: Constants): Equations {
  const terms = { ...constants, ...OPERATIONS, zero: new Vector({ kind: 'zero' }), one: numberOne() };
  const x = new Vector({ kind: 'variable' });
  const first = method.start ? method.start(x, terms) : { x };
  if (!(first?.x instanceof Vector) || first.x.isNumber)
    throw new TypeError('start must return the variables by name, with the estimate of β as x.');
  const others = Object.entries(first).map(([name, value]) => [
    name,
    new Vector({ kind: 'variable' }, [], value?.isNumber),
  ]);
  const variables: Variables = { ...Object.fromEntries(others), x };
  const start = assignments('start', variables, first);
  if ([...start.values()].some(({ isHeard }) => isHeard)) throw new TypeError('start cannot send messages.');
  const round = assignments('round', variables, method.round(variables, terms));
  if (![...round.values()].some(({ isHeard }) => isHeard))
    throw new TypeError('round must return variables that depend on mix, laplacian or push.');
  return { variables, start, round };
}

/** These vectors and all that they depend on, each after its inputs. */
export function inOrder(vectors: Iterable<Vector>, found = new Set<Vector>()): Vector[] {
  for (const vector of vectors) {
    if (found.has(vector)) continue;
    inOrder(vector.inputs, found);
    found.add(vector);
  }
  return [...found];
}

/** Those of one kind among the vectors that the assignments need. */
export function ofKind(kind: Operation['kind'], assigned: Assignments): Vector[] {
  return inOrder(assigned.values()).filter(({ operation }) => operation.kind === kind);
}

/** The vectors that a round sends, each once. */
export function messagesOf({ round }: Equations): Vector[] {
  return [...new Set(ofKind('exchange', round).map(({ inputs }) => inputs[0]))];
}

function assignments(where: string, variables: Variables, values: Partial<Variables> = {}): Assignments {
  const assigned = new Map<Vector, Vector>();
  for (const [name, value] of Object.entries(values)) {
    if (!Object.hasOwn(variables, name))
      throw new TypeError(`${where} returns ${quoted(name)}, which start does not.`);
    if (!(value instanceof Vector) || value.isNumber !== variables[name].isNumber)
      throw new TypeError(
        `${where} must return a ${variables[name].isNumber ? 'number' : 'vector'} as ${quoted(name)}.`,
      );
    // A variable takes over its value's memory, so a value that is needed elsewhere is copied.
    const isShared = value.inputs.length === 0 || [...assigned.values()].includes(value);
    assigned.set(variables[name], isShared ? OPERATIONS.combine([1, value]) : value);
  }
  return assigned;
}

const numberOne = (): Vector => new Vector({ kind: 'one' }, [], true);

function exchange(matrix: MatrixName): (x: Vector) => Vector {
  return (x) => {
    if (x?.isHeard)
      throw new TypeError(
        `${matrix} cannot send what depends on this round's messages. Keep it in a variable for the next round.`,
      );
    return new Vector({ kind: 'exchange', matrix }, [x]);
  };
}

function alike(vector: Vector): Vector {
  if (vector.inputs.every(({ isNumber }) => isNumber === vector.isNumber)) return vector;
  throw new TypeError(`${vector.operation.kind} was given a number where it needs a vector.`);
}

const OPERATIONS: Omit<Terms, keyof Constants | 'zero' | 'one'> = {
  mix: exchange('mix'),
  laplacian: exchange('laplacian'),
  push: exchange('push'),
  gradient: (x) => alike(new Vector({ kind: 'gradient' }, [x], false)),
  combine(...terms) {
    const isTerm = (term: unknown): boolean =>
      Array.isArray(term) && ['number', 'function'].includes(typeof term[0]);
    if (terms.length === 0 || !terms.every(isTerm))
      throw new TypeError('combine takes pairs of a weight and a vector, as in combine([1, x], [-step, y]).');
    const weights = terms.map(([weight]) => weight);
    return alike(
      new Vector(
        { kind: 'combine', weights },
        terms.map(([, vector]) => vector),
      ),
    );
  },
  divide(x, numbers) {
    if (!numbers?.isNumber)
      throw new TypeError('divide takes a number at each node, made from one. Use map.');
    return new Vector({ kind: 'divide' }, [x, numbers]);
  },
  map(change, x, y = x) {
    if (typeof change !== 'function') throw new TypeError('map takes a function first.');
    return alike(new Vector({ kind: 'map', change }, [x, y]));
  },
};
