/** A number, or one that changes with k, the count of gradient steps from 1. */
export type Weight = number | ((k: number) => number);

/** The matrices by which nodes weigh each other's messages. */
export type MatrixName = 'mix' | 'laplacian' | 'push';

export type Operation =
  | { readonly kind: 'variable' | 'zero' | 'one' | 'gradient' | 'divide' }
  | { readonly kind: 'combine'; readonly weights: readonly Weight[] }
  | { readonly kind: 'exchange'; readonly matrix: MatrixName }
  | { readonly kind: 'map'; readonly change: (x: number, y: number) => number };

/** Stands for a vector of β's shape at every node, or for a number at every node. */
export class Vector {
  /** @internal Whether it depends on this round's messages. */
  readonly isHeard: boolean;

  /** @internal */
  constructor(
    /** @internal */ readonly operation: Operation,
    /** @internal */ readonly inputs: readonly Vector[] = [],
    /** @internal */ readonly isNumber: boolean = inputs[0]?.isNumber ?? false,
  ) {
    if (!inputs.every((input) => input instanceof Vector))
      throw new TypeError(
        `${'matrix' in operation ? operation.matrix : operation.kind} was given something that is not a vector. Is a variable misspelt?`,
      );
    this.isHeard = operation.kind === 'exchange' || inputs.some(({ isHeard }) => isHeard);
  }

  /** Arithmetic on a placeholder would otherwise give NaN without a word. */
  [Symbol.toPrimitive](): never {
    throw new TypeError('a vector is not a number. Use combine or map.');
  }
}
