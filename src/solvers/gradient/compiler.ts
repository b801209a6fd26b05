import { beat } from '../../heartbeat.js';
import type { Block } from '../../kernels/block.js';
import { weightRows } from '../shared/weights.js';
import type { Site } from '../site.js';
import type { Assignments } from './equations.js';
import type { Gradients } from './gradients.js';
import type { Vector, Weight } from './vector.js';

/** Where a vector's numbers are: a row for each local node. */
export interface Register {
  block: Block;
}

/** Some work on all local nodes, in the kth gradient step. */
export type Instruction = (k: number) => void;

export function run(instructions: readonly Instruction[], k: number): void {
  beat();
  for (let i = 0; i < instructions.length; i++) instructions[i](k);
}

/** Gives each vector of a method its memory, and each operation its kernel calls. */
export class Compiler {
  readonly #site: Site;
  readonly #gradients: Gradients;
  readonly #registers = new Map<Vector, Register>();

  constructor(site: Site, gradients: Gradients) {
    this.#site = site;
    this.#gradients = gradients;
  }

  registerOf(vector: Vector): Register {
    const site = this.#site;
    let register = this.#registers.get(vector);
    if (!register) {
      const block = vector.isNumber ? site.kernels.memory.block(site.nodes.length, 1) : weightRows(site);
      if (vector.operation.kind === 'one') for (const local of site.nodes.keys()) block.set(local, 0, 1);
      register = { block };
      this.#registers.set(vector, register);
    }
    return register;
  }

  /** Works these out in turn. Variables and constants need no work, and exchanges are the caller's. */
  compute(vectors: readonly Vector[]): Instruction[] {
    return vectors.flatMap((vector) => this.#instructionFor(vector) ?? []);
  }

  /** Each variable changes places with its new value, so nothing is copied. */
  assign(assignments: Assignments): Instruction[] {
    return Array.from(assignments, (pair) => {
      const [variable, value] = pair.map((vector) => this.registerOf(vector));
      return () => {
        const { block } = variable;
        variable.block = value.block;
        value.block = block;
      };
    });
  }

  #instructionFor(vector: Vector): Instruction | undefined {
    const { operation } = vector;
    const out = this.registerOf(vector);
    const inputs = vector.inputs.map((input) => this.registerOf(input));
    const [x, y] = inputs;
    switch (operation.kind) {
      case 'gradient':
        return (k) => this.#gradients.find(out.block, x.block, k);
      case 'combine':
        return this.#combination(out, operation.weights, inputs);
      case 'divide':
        return () => divide(out.block, x.block, y.block);
      case 'map': {
        const { outputs, size } = vector.isNumber ? { outputs: 1, size: 1 } : this.#site.features;
        return () => map(out.block, operation.change, x.block, y.block, outputs, size);
      }
      default:
        return undefined;
    }
  }

  #combination(out: Register, weights: readonly Weight[], terms: readonly Register[]): Instruction {
    const { kernels } = this.#site;
    const [first, second = first] = terms;
    return (k) => {
      kernels.combine(out.block, at(weights[0], k), first.block, at(weights[1] ?? 0, k), second.block);
      for (let i = 2; i < terms.length; i++)
        kernels.combine(out.block, 1, out.block, at(weights[i], k), terms[i].block);
    };
  }
}

function at(weight: Weight, k: number): number {
  return typeof weight === 'number' ? weight : weight(k);
}

function divide(out: Block, x: Block, divisors: Block): void {
  const { numbers } = out.memory;
  for (let local = 0; local < out.rows; local++) {
    const [to, from, scale] = [out.indexOf(local, 0), x.indexOf(local, 0), 1 / divisors.get(local, 0)];
    for (let i = 0; i < out.columns; i++) numbers[to + i] = scale * numbers[from + i];
  }
}

/** Each row has `outputs` padded vectors of `size`. The padding must stay 0. */
function map(
  out: Block,
  change: (x: number, y: number) => number,
  x: Block,
  y: Block,
  outputs: number,
  size: number,
): void {
  const { numbers } = out.memory;
  for (let start = 0; start < out.rows * out.rowStep; start += out.rowStep / outputs)
    for (let i = start; i < start + size; i++)
      numbers[out.start + i] = change(numbers[x.start + i], numbers[y.start + i]);
}
