import { readFileSync } from 'node:fs';
import { RunError } from '../errors.js';

/** V8 surrounds each WebAssembly memory with guard pages, which take addresses but no memory. */
export const NO_ADDRESS_SPACE =
  'There is too little address space. Each thread reserves about 11 GB of it, and uses far less memory than that. ' +
  'Raise or lift ulimit -v, or lower --workers.';

/** What a thread reserves even with no guard pages. */
const LEAST_BYTES = 2 ** 32;

/** Refuses threads that cannot fit, since V8 ends the whole process if one of them has no room to start. */
export function requireAddressSpace(threads: number): void {
  if (!hasAddressSpace(threads)) throw new RunError(NO_ADDRESS_SPACE);
}

export const hasAddressSpace = (threads: number): boolean => addressLimit() >= threads * LEAST_BYTES;

function addressLimit(): number {
  try {
    return Number(
      /^Max address space +(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1] ?? Infinity,
    );
  } catch {
    // Only Linux tells.
    return Infinity;
  }
}
