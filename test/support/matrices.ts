import { Matrix } from 'ml-matrix';
import { inject } from 'vitest';
import { Kernels } from '../../src/kernels/kernels.js';
import { findBackend } from '../../src/kernels/load.js';
import { Random } from '../../src/random.js';

function usable(choice, addonPath) {
  try {
    return [
      {
        name: addonPath ? `${choice}, emulated` : choice,
        kernels: new Kernels(findBackend(choice, addonPath)),
      },
    ];
  } catch (error) {
    // A machine may lack an instruction set or a compiler. An addon that is there must load.
    if (/this processor has only|was not built/.test(error.message)) return [];
    throw error;
  }
}

/** Every back end and instruction set that this machine has. */
export const backends = [
  ...['wasm', 'portable', 'avx2', 'avx512'].flatMap((choice) => usable(choice)),
  ...(inject('emulatedAddon') ? usable('avx512', inject('emulatedAddon')) : []),
];

export function randomMatrix(rows, columns, seed = 1, reach = 1) {
  const random = new Random(seed, `matrix ${rows} × ${columns}`);
  return Matrix.rand(rows, columns, { random: () => random.uniform(-reach, reach) });
}

export const toBlock = (kernels, matrix) =>
  kernels.memory.block(matrix.rows, matrix.columns).load(matrix.to1DArray());

export const toMatrix = (block) => Matrix.from1DArray(block.rows, block.columns, [...block.store()]);

export function mirrored(upper) {
  const full = upper.clone();
  for (let i = 0; i < full.rows; i++) for (let j = 0; j < i; j++) full.set(i, j, upper.get(j, i));
  return full;
}

export const relativeError = (actual, expected) =>
  Matrix.sub(actual, expected).norm() / (expected.norm() || 1);
