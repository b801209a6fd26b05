/** The back ends number the activations in this order. To them, `fourier` is a cosine and `conv` a square root. */
export const ACTIVATIONS = ['sigmoid', 'gaussian', 'tanh', 'relu', 'fourier', 'conv'] as const;
export type Activation = (typeof ACTIVATIONS)[number];

/** The back ends number these too. Squared error is Huber's loss with an infinite δ. */
export const KERNEL_LOSSES = ['huber', 'logistic', 'softmax'] as const;
export const LOSS_TERMS = ['value', 'slope', 'curvature'] as const;
export type LossTerm = (typeof LOSS_TERMS)[number];

/** Rows that kernels walk a vector at a time are padded with zeros to a multiple of this. */
export const PADDING = 4;
export const BYTE_PADDING = 32;

/** `patches` takes none larger, and may write this many terms beyond those that it keeps. */
export const MOST_PATCH_SIDE = 8;

/** The rows that `addJagged` sums side by side. */
export const JAGGED_ROWS = 4;

/** Scratch space that `multiply` and `pool` may use. */
export const WORKSPACE_BYTES = 8 << 20;

/** Numbers of scratch space that `round` may use, or one node's vectors if those are more. */
export const ROUND_WORKSPACE = 512;

/** A byte's place in kernel memory. */
export type Address = number;

/**
 * `count` rows of the data, listed at `picks`, and two matrices with a row for each output. The second, y, has a
 * column for each pick.
 */
type Picked = [
  count: number,
  picks: Address,
  outputs: number,
  x: Address,
  xRow: number,
  y: Address,
  yRow: number,
];
type Dense = [h: Address, width: number];
type Sparse = [offsets: Address, sources: Address, weights: Address];

/**
 * What a back end implements: a few loops over kernel memory, with no checks and no allocation.
 * `xRow` and `xColumn` are the steps between the rows and the columns of x, counted in numbers.
 * A `width` is a multiple of PADDING. `offsets`, `sources` and `weights` are a sparse matrix's rows.
 */
export interface Backend {
  /** C += alpha · A B, for A of m × k and B of k × n. With `upperOnly`, C below its diagonal is undefined. */
  multiply(
    m: number,
    n: number,
    k: number,
    alpha: number,
    a: Address,
    aRow: number,
    aColumn: number,
    b: Address,
    bRow: number,
    bColumn: number,
    c: Address,
    cRow: number,
    upperOnly: number,
    workspace: Address,
  ): void;

  /** X ← T⁻¹ X for a small lower triangle T. Steps may be negative, which serves an upper one. */
  substitute(
    size: number,
    columns: number,
    triangle: Address,
    triangleRow: number,
    triangleColumn: number,
    x: Address,
    xRow: number,
  ): void;

  clear(address: Address, bytes: number): void;

  /** out = a x + b y. `out` may be x or y. */
  combine(width: number, a: number, x: Address, b: number, y: Address, out: Address): void;

  /** x ← g(x + bias), row by row. */
  activate(kind: number, rows: number, width: number, x: Address, bias: Address): void;

  /** Fills a sparse matrix from rows of bytes, whose width is a multiple of BYTE_PADDING. */
  compress(
    rows: number,
    width: number,
    bytes: Address,
    offsets: Address,
    sources: Address,
    weights: Address,
  ): void;

  /** Fills a sparse matrix with a row for each place of a square patch in a square image: the pixels under it. */
  patches(
    side: number,
    patchSide: number,
    image: Address,
    offsets: Address,
    sources: Address,
    weights: Address,
  ): void;

  /** out = W X, for a sparse W. Terms are added in the order stored. */
  mix(
    rows: number,
    width: number,
    offsets: Address,
    sources: Address,
    weights: Address,
    x: Address,
    xRow: number,
    out: Address,
    outRow: number,
  ): void;

  /** out += Sᵀ max(W X, 0), for a sparse W and S. The rows of X and of `out` lie end to end. */
  pool(
    rows: number,
    width: number,
    offsets: Address,
    sources: Address,
    weights: Address,
    x: Address,
    shareOffsets: Address,
    shareTargets: Address,
    shares: Address,
    out: Address,
    workspace: Address,
  ): void;

  /** Stores `scale` times a symmetric matrix in zeroed room, as the next two kernels read it. */
  packSymmetric(size: number, upper: Address, upperRow: number, scale: number, out: Address): void;

  /** outᵢ = baseᵢ + Aᵢ xᵢ for each node, whose `outputs` vectors lie end to end. */
  transform(
    nodes: number,
    width: number,
    outputs: number,
    operators: Address,
    x: Address,
    base: Address,
    out: Address,
  ): void;

  /** outᵢ = xᵢ + Aᵢ Σⱼ wᵢⱼ xⱼ: `mix` and `transform` in one pass. */
  round(
    nodes: number,
    width: number,
    outputs: number,
    operators: Address,
    offsets: Address,
    sources: Address,
    weights: Address,
    x: Address,
    out: Address,
    workspace: Address,
  ): void;

  /** y = x Hᵀ, over the picked rows of H. */
  denseOutputs(...args: [...Picked, ...Dense]): void;
  sparseOutputs(...args: [...Picked, ...Sparse]): void;

  /** x += y H, over the picked rows of H. */
  addDenseRows(...args: [...Picked, ...Dense]): void;
  addSparseRows(...args: [...Picked, ...Sparse]): void;

  /** sum += Hᵀ diag(factors) H. Each row's columns must ascend. With `upperOnly`, nothing below the diagonal changes. */
  addSparseGram(
    ...args: [rows: number, ...Sparse, factors: Address, sum: Address, sumRow: number, upperOnly: number]
  ): void;

  /** out += A x, for `JaggedRows`. `heads` has each row's number and length. `weights` is 0 if all are 1. */
  addJagged(rows: number, heads: Address, sources: Address, weights: Address, x: Address, out: Address): void;

  /**
   * Replaces the outputs in y by a term of the loss, times `scale` and the row's weight: its value, in y's first row; its
   * gradient; or its Hessian times `direction`, which is laid out as y is. x has the targets of all the rows, and below
   * them the weights. The padding of y is left undefined.
   */
  lossTerms(
    ...args: [...Picked, direction: Address, loss: number, delta: number, term: number, scale: number]
  ): void;
}
