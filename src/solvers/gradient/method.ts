// The form in which gradient methods are written: the built-in ones, and a user's.

import type { ParameterRange } from '../parameters.js';
import type { SolverFeature } from '../solver.js';
import type { Mixing } from './mixing-rates.js';
import type { Vector, Weight } from './vector.js';

/** What a method's equations are made of. Each operation acts on every node at once. */
export interface Terms<Name extends string = string> {
  /** ∇fᵢ at each node's own vector. Under `--batch`, all the gradients of one step are of the same rows. */
  gradient(x: Vector): Vector;
  /** a x + b y + …, given as [a, x], [b, y], … */
  combine(...terms: readonly (readonly [Weight, Vector])[]): Vector;
  /** Wx, the mean of a node and its neighbours by Metropolis weights. This and the next two send x. */
  mix(x: Vector): Vector;
  /** Σⱼ aᵢⱼ (xᵢ − xⱼ) */
  laplacian(x: Vector): Vector;
  /** Ax: each node keeps one share, and sends one down each link. It alone works on one-way links. */
  push(x: Vector): Vector;
  /** Divides each node's vector by its number. */
  divide(x: Vector, numbers: Vector): Vector;
  /** Applies a function to each entry of x, with the same entry of y. */
  map(change: (x: number, y: number) => number, x: Vector, y?: Vector): Vector;
  readonly zero: Vector;
  /** The number 1 at each node. What is made from it alone is a number too, and is sent as one. */
  readonly one: Vector;

  /** α */
  readonly step: number;
  /** S and 1/(VC): the most and the least that any node's cost can curve. */
  readonly smoothness: number;
  readonly convexity: number;
  /** λ₂ and λ_max of the graph's Laplacian. */
  readonly spectrum: { readonly second: number; readonly largest: number };
  /** The share of gradient steps at which a link carries a message: 1, but for local steps, changing links and compression. */
  readonly uptime: number;
  readonly parameters: Readonly<Record<Name, number>>;
}

/** Each node's variables, by name. `x` is its estimate of β. */
export type Variables = { readonly x: Vector } & Readonly<Record<string, Vector>>;

/**
 * A method as equations on all nodes at once. `start` and `round` are called once, with placeholders, and the
 * operations that they ask for are then repeated in kernel memory.
 */
export interface GradientMethod<State extends Variables = Variables, Name extends string = string> {
  /** The default α, as a multiple of 1/S. */
  readonly step: number | ((mixing: Mixing) => number);
  /** Each is set by `--param name=value`. A number is the default of one that may have any value. */
  readonly parameters?: Readonly<Record<Name, number | ParameterRange>>;
  /** Whether it settles near β* and not at it. Such a run is never called converged. */
  readonly stalls?: boolean;
  /** Each feature that it cannot take, with a reason that completes "… since". */
  readonly refuses?: Partial<Record<SolverFeature, string>>;
  /** `x` is 0, or the nodes' last weights after a fault or a change of rows. By default it is the only variable. */
  start?(x: Vector, terms: Terms<Name>): State;
  /** Returns the variables that change. */
  round(state: State, terms: Terms<Name>): Partial<State>;
}

/** Returns the method as it is, with its types worked out. */
export function defineSolver<State extends Variables = { x: Vector }, Name extends string = never>(
  method: GradientMethod<State, Name>,
): GradientMethod<State, Name> {
  return method;
}
