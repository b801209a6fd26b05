import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '../errors.js';
import type { Backend } from './backend.js';

/** `native` picks the quickest of `avx512`, `avx2` and `portable` that the processor has. */
export const KERNEL_CHOICES = ['auto', 'wasm', 'native', 'avx512', 'avx2', 'portable'] as const;
export type KernelChoice = (typeof KERNEL_CHOICES)[number];

/** A back end that is ready to open, in a form that can be sent to a worker. */
export type BackendSource =
  | { readonly name: 'wasm'; readonly module: WebAssembly.Module; readonly instructionSet?: undefined }
  | { readonly name: 'native'; readonly path: string; readonly instructionSet: string };

interface Addon {
  /** Lists the instruction sets that this processor can run, quickest first. */
  readonly instructionSets: readonly string[];
  open(instructionSet: string, memory: Uint8Array): Backend;
}

const require = createRequire(import.meta.url);
let compiled: WebAssembly.Module | undefined;

export function findBackend(choice: KernelChoice = 'auto', addonPath = installedAddon()): BackendSource {
  if (choice !== 'wasm') {
    try {
      return findNative(choice, addonPath);
    } catch (error) {
      const cause = messageOf(error).split('\n')[0];
      if (choice !== 'auto')
        throw new InputError(`--kernels ${choice} cannot be had: ${cause}. Use --kernels wasm.`);
    }
  }
  return { name: 'wasm', module: wasmModule() };
}

/** The module is compiled once, so that all threads share the optimised code. */
export function wasmModule(): WebAssembly.Module {
  compiled ??= new WebAssembly.Module(readFileSync(require.resolve('#kernels.wasm')));
  return compiled;
}

export function openWasm<Exports>(module: WebAssembly.Module, memory: WebAssembly.Memory): Exports {
  return new WebAssembly.Instance(module, { env: { memory } }).exports as Exports;
}

export function openBackend(source: BackendSource, memory: WebAssembly.Memory): Backend {
  if (source.name === 'wasm') return openWasm(source.module, memory);
  return (require(source.path) as Addon).open(source.instructionSet, new Uint8Array(memory.buffer));
}

/** Says how to get the native kernels, if they are lacking and nothing has tried to build them here. npm 12 runs no install script. */
export function nativeAdvice(addonPath = installedAddon()): string | undefined {
  if (existsSync(`${addonPath}.failed`) || findBackend('auto', addonPath).name === 'native') return undefined;
  return `Coppice is quicker with its native addon, which was not built here; ${howToBuild()}.`;
}

/** `npm rebuild` would be blocked as the install was, and this works under any package manager. */
function howToBuild(): string {
  return `with a C compiler installed, \`node "${inPackage('src/kernels/native/install.js')}"\` builds it`;
}

function inPackage(path: string): string {
  return join(dirname(require.resolve('#package')), path);
}

function installedAddon(): string {
  return inPackage(`dist/native/${process.platform}-${process.arch}.node`);
}

function findNative(choice: KernelChoice, path: string): BackendSource {
  if (!existsSync(path)) throw new Error(`the addon was not built; ${howToBuild()}`);
  const { instructionSets }: Addon = require(path);
  const instructionSet = choice === 'auto' || choice === 'native' ? instructionSets[0] : choice;
  if (!instructionSets.includes(instructionSet))
    throw new Error(`this processor has only ${instructionSets.join(' and ')}`);
  return { name: 'native', path, instructionSet };
}
