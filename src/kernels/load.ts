import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Backend } from './backend.js';
import type { Memory } from './memory.js';

/** A back end that is ready to open, in a form that can be sent to a worker. */
export interface BackendSource {
  readonly name: 'wasm';
  readonly module: WebAssembly.Module;
  readonly sparseBelow: number;
}

let compiled: WebAssembly.Module | undefined;

export function findBackend(): BackendSource {
  // Compiled once, so that all threads share the optimised code.
  compiled ??= new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve('#kernels.wasm')));
  return { name: 'wasm', module: compiled, sparseBelow: 0.5 };
}

export function openBackend(source: BackendSource, memory: Memory): Backend {
  return new WebAssembly.Instance(source.module, { env: { memory: memory.wasm } })
    .exports as unknown as Backend;
}
