import { roundUp } from '../arrays.js';
import { RunError } from '../errors.js';
import { beat } from '../heartbeat.js';
import { NO_ADDRESS_SPACE } from './address-space.js';
import type { AgentKernels } from './agent-kernels.js';
import { type Address, type Backend, PADDING } from './backend.js';
import { Block } from './block.js';
import { type BackendSource, openBackend, openWasm, wasmModule } from './load.js';
import type { MeasureKernels } from './measure-kernels.js';

const PAGE_BYTES = 1 << 16;
const MOST_PAGES = 1 << 16;
const CACHE_LINE_BYTES = 64;

/** All that one worker can hold, since WebAssembly addresses have 32 bits. */
export const MEMORY_LIMIT_BYTES = PAGE_BYTES * MOST_PAGES;

function reserve(): WebAssembly.Memory {
  try {
    // Declared shared, though only one thread uses it: then growth neither moves it nor detaches its views.
    return new WebAssembly.Memory({ initial: 1, maximum: MOST_PAGES, shared: true });
  } catch (cause) {
    throw new RunError(NO_ADDRESS_SPACE, { cause });
  }
}

/** One thread's kernel memory, and the back end bound to it. It is handed out as a stack, zeroed and aligned to a cache line. */
export class Memory {
  readonly #wasm = reserve();
  /** All of the memory so far. */
  numbers = new Float64Array(this.#wasm.buffer);
  readonly backend: Backend;
  readonly measures: MeasureKernels;
  #top = PAGE_BYTES;
  #everUsed = PAGE_BYTES;

  constructor(source: BackendSource) {
    this.backend = openBackend(source, this.#wasm);
    this.measures = openWasm(source.name === 'wasm' ? source.module : wasmModule(), this.#wasm);
  }

  openAgentKernels(module: WebAssembly.Module): AgentKernels {
    return openWasm(module, this.#wasm);
  }

  allocate(bytes: number): Address {
    beat();
    const address = this.#top;
    const end = address + roundUp(bytes, CACHE_LINE_BYTES);
    if (end > this.numbers.byteLength) this.#grow(end);
    // Fresh pages are zero already, and cost nothing until they are touched.
    if (address < this.#everUsed) this.backend.clear(address, Math.min(end, this.#everUsed) - address);
    this.#everUsed = Math.max(this.#everUsed, end);
    this.#top = end;
    return address;
  }

  /** A matrix whose rows are padded for the kernels. */
  block(rows: number, columns: number): Block {
    const width = roundUp(columns, PADDING);
    return new Block(this, this.allocate(rows * width * 8) / 8, rows, columns, width, 1);
  }

  copy(source: Block): Block {
    return this.block(source.rows, source.columns).copyFrom(source);
  }

  floats(length: number): Float64Array {
    const address = this.allocate(length * 8);
    return new Float64Array(this.numbers.buffer, address, length);
  }

  integers(length: number): Int32Array {
    const address = this.allocate(length * 4);
    return new Int32Array(this.numbers.buffer, address, length);
  }

  bytes(length: number): Uint8Array {
    const address = this.allocate(length);
    return new Uint8Array(this.numbers.buffer, address, length);
  }

  /** Runs `work`, then frees what it allocated. */
  scoped<T>(work: () => T): T {
    const top = this.#top;
    try {
      return work();
    } finally {
      this.#top = top;
    }
  }

  freeFrom(address: Address): void {
    this.#top = address;
  }

  #grow(bytes: number): void {
    if (bytes > MEMORY_LIMIT_BYTES) {
      throw new RunError('A worker needs more than its 4 GiB of memory. Raise --workers or lower --hidden.');
    }
    const pages = this.numbers.byteLength / PAGE_BYTES;
    const wanted = Math.max(Math.ceil(bytes / PAGE_BYTES), 2 * pages);
    try {
      this.#wasm.grow(Math.min(wanted, MOST_PAGES) - pages);
    } catch (cause) {
      throw new RunError('The system has no more memory to give. Raise its limit, or lower --hidden.', {
        cause,
      });
    }
    this.numbers = new Float64Array(this.#wasm.buffer);
  }
}
