import { createRequire } from 'node:module';
import { cpus, release, totalmem } from 'node:os';
import { usableCores } from './cores.js';
import { byteSize, counted } from './text.js';

export interface Machine {
  readonly processor: string;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly system: string;
  readonly node: string;
  readonly coppice: string;
}

export function coppiceVersion(): string {
  return createRequire(import.meta.url)('#package').version;
}

export function thisMachine(): Machine {
  return {
    processor: cpus()[0]?.model.trim() ?? 'unknown',
    cores: usableCores(),
    memoryBytes: totalmem(),
    system: `${process.platform} ${release()} ${process.arch}`,
    node: process.version,
    coppice: coppiceVersion(),
  };
}

export function describeMachine({ processor, cores, memoryBytes, node }: Machine): string {
  return `${processor}, ${counted(cores, 'core')}, ${byteSize(memoryBytes)}, Node ${node}`;
}
