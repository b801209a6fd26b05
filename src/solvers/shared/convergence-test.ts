import { addScaled, dot, norm } from '../../arrays.js';
import type { Block } from '../../kernels/block.js';
import { Cholesky } from '../../kernels/cholesky.js';
import type { Memory } from '../../kernels/memory.js';
import { diagonal } from '../../objectives/curvature.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';
import { surrogateHessian } from './surrogate.js';
import { weightsIn } from './weights.js';

/** Conjugate gradients would end within L steps but for rounding, which can make them take several times that. */
const STEPS_PER_UNIT = 5;
const EXTRA_STEPS = 20;
/** A linear model with more weights for each output has the Hessian's diagonal in place of VĜ. */
const MOST_SURROGATE_INPUTS = 1024;

/** How far β̄ is from β*: at most `bound`, and probably no less than `estimate`. */
export interface ErrorBound {
  readonly estimate: number;
  readonly bound: number;
}

/** The sum of the nodes' costs at their own weights, and at β = 0. */
export interface Costs {
  readonly now: number;
  readonly atZero: number;
}

/** A stand-in for the network's Hessian. */
interface Surrogate {
  /** Its inverse times x, newly allocated. */
  solve(x: Block): Block;
  /** After this many steps, conjugate gradients give up. */
  readonly mostSteps: number;
}

/** What the nodes can find out, by sums, about how far they are from β*. */
export class ConvergenceTest {
  /** β̄, as of the last `measure`. */
  readonly mean: Block;
  readonly #site: Site;
  /** The network's gradient at β̄, as of the last `estimateError`. */
  readonly #gradient: Block;
  #surrogate?: Surrogate;

  /** `inTheClear` are the sums for the nodes' weights, which a masked run has no need to hide: all have the root's. */
  constructor(
    site: Site,
    readonly inTheClear = site.sums,
  ) {
    this.#site = site;
    this.mean = this.#block();
    this.#gradient = this.#block();
  }

  /** Finds β̄, and returns the largest distance of a local node from it, and from `reference` if there is one. */
  measure(estimates: Block, reference?: Block): { spread: number; error?: number } {
    this.inTheClear.mean(this.mean, estimates);
    const [spread, error] = farthest(estimates, this.mean, reference ?? this.mean, this.#site.kernels.memory);
    return { spread, error: reference && error };
  }

  costs(estimates: Block): Costs {
    const site = this.#site;
    return site.kernels.memory.scoped(() => {
      const zero = this.#block();
      const [now, atZero] = site.sums
        .add(site.kernels.memory.block(1, 2), (local, part) => {
          const [objective, beta] = [site.objective(local), weightsIn(site, estimates, local)];
          const penalty = (localRidge(site.problem) * norm(beta.values) ** 2) / 2;
          part.load([objective.value(beta) + penalty, objective.value(zero)]);
        })
        .row(0);
      return { now, atZero };
    });
  }

  /**
   * The length of Newton's step from β̄, with VĜ in place of the network's Hessian. It is cheap, but proves nothing:
   * where the rows span less than Ĝ supposes, it is too small by up to a factor of C.
   */
  estimateError(hessian?: Block): number {
    const site = this.#site;
    const { kernels, features } = site;
    const isWide = !hessian && !features.architecture.hidden && features.size > MOST_SURROGATE_INPUTS;
    this.#surrogate ??= isWide ? diagonalSurrogate(site) : squareSurrogate(site, hessian);
    return kernels.memory.scoped(() =>
      norm(this.#precondition(this.#findGradient(this.#gradient, this.mean)).values),
    );
  }

  /**
   * Goes on from `estimateError` by conjugate gradients on A e = g, until it is clear whether ‖β̄ − β*‖ is within
   * `limit`. Since A ⪰ I/C, every iterate e with residual r gives a true bound, ‖e‖ + C ‖r‖.
   */
  boundError(limit: number): ErrorBound {
    const { kernels, problem } = this.#site;
    return kernels.memory.scoped(() => {
      const [step, direction, residual] = [this.#block(), this.#block(), kernels.memory.copy(this.#gradient)];
      const [e, p, r] = [step.values, direction.values, residual.values];
      const bound = (): number => norm(e) + problem.c * norm(r);
      let stepsLeft = (this.#surrogate as Surrogate).mostSteps;
      for (let lastSize = Infinity; bound() > limit && norm(e) <= limit && stepsLeft > 0; stepsLeft--) {
        kernels.memory.scoped(() => {
          const z = this.#precondition(residual).values;
          const size = dot(r, z);
          addScaled(z, size / lastSize, p);
          p.set(z);
          lastSize = size;
          const product = this.#timesHessian(direction).values;
          const length = size / dot(p, product);
          // Where rounding has hidden the curvature, no further step can be trusted.
          if (!(length > 0 && length < Infinity)) stepsLeft = 0;
          else {
            addScaled(e, length, p);
            addScaled(r, -length, product);
          }
        });
      }
      if (problem.loss && bound() <= limit) {
        // The Hessian of another loss holds only near β̄, so the residual is replaced by the true gradient at β̄ − e.
        const point = kernels.memory.copy(this.mean);
        addScaled(point.values, -1, e);
        this.#findGradient(residual, point);
      }
      return { estimate: norm(e), bound: bound() };
    });
  }

  #findGradient(gradient: Block, beta: Block): Block {
    const site = this.#site;
    site.sums.add(gradient, (local, part) => site.objective(local).addGradient(part, beta));
    addScaled(gradient.values, 1 / site.problem.c, beta.values);
    return gradient;
  }

  #timesHessian(direction: Block): Block {
    const site = this.#site;
    const product = site.sums.add(this.#block(), (local, part) =>
      site.objective(local).addHessianProduct(part, direction, this.mean),
    );
    addScaled(product.values, 1 / site.problem.c, direction.values);
    return product;
  }

  /** All hosts must get the same bits, or they would take different numbers of steps. */
  #precondition(x: Block): Block {
    return this.#site.sums.agree((this.#surrogate as Surrogate).solve(x));
  }

  #block(): Block {
    const { kernels, features } = this.#site;
    return kernels.memory.block(features.outputs, features.size);
  }
}

/** VĜ */
function squareSurrogate(site: Site, hessian?: Block): Surrogate {
  const { kernels, problem, features } = site;
  const { memory } = kernels;
  const matrix = hessian ? memory.copy(hessian) : surrogateHessian(site);
  // At a very large C, rounding could otherwise leave Ĝ singular.
  const factor = new Cholesky(kernels, matrix.addToDiagonal(Number.EPSILON * matrix.trace));
  return {
    solve(x): Block {
      const solved = memory.copy(factor.solve(memory.copy(x.transposed)).transposed);
      return kernels.combine(solved, 1 / problem.graph.nodes, solved);
    },
    mostSteps: STEPS_PER_UNIT * features.size + EXTRA_STEPS,
  };
}

/** It is taken at β = 0, so that a resumed run finds the same. */
function diagonalSurrogate(site: Site): Surrogate {
  const { kernels, problem, features, sums } = site;
  const { memory } = kernels;
  const curvature = diagonal(features);
  const entries = sums.add(memory.block(curvature.rows, curvature.columns), (local, part) =>
    curvature.add(part, site.objective(local), memory.block(features.outputs, features.size)),
  );
  curvature.factor(kernels, entries, 1 / problem.c);
  return {
    solve(x): Block {
      const solved = memory.copy(x);
      curvature.solve(kernels, entries, solved);
      return solved;
    },
    mostSteps: STEPS_PER_UNIT * MOST_SURROGATE_INPUTS,
  };
}

/** The largest distance from a row of `estimates` to each of two points, in one pass. NaN if any is. */
function farthest(estimates: Block, first: Block, second: Block, memory: Memory): number[] {
  return memory.scoped(() => {
    const [a, b] = [first.values, second.values];
    const [points, out] = [memory.floats(2 * a.length), memory.floats(2)];
    for (let i = 0; i < a.length; i++) {
      points[2 * i] = a[i];
      points[2 * i + 1] = b[i];
    }
    memory.measures.farthest(estimates.rows, a.length, estimates.address, points.byteOffset, out.byteOffset);
    return [out[0], out[1]];
  });
}
