import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../errors.js';
import { isCoppiceFile, TRACE_FILE } from '../../files/output-files.js';
import { recoverFolder } from '../../files/output-folder.js';
import { readResult } from '../../formats/result-file.js';
import type { TraceEvent } from '../../report/trace.js';
import type { Result } from '../../results/result.js';
import type { Gathers } from './clocks.js';

/** What one host saved. Its trace is read again when it is needed, so that only one is held at a time. */
export interface HostFolder {
  readonly path: string;
  readonly index: number;
  readonly result: Result;
  readonly gathers: Gathers;
  /** Counts the events in its trace. */
  readonly events: number;
}

export async function readHostFolder(path: string): Promise<HostFolder> {
  await recoverFolder(path);
  const result = readResult(path);
  const { index } = result.settings;
  if (!result.host || typeof index !== 'number')
    throw new InputError(`${path} is not a host's run. Give the --out folders of coppice host.`);
  const trace = readTrace(path);
  const gathers = new Map(
    trace.flatMap(({ ts = 0, dur = 0, args }) =>
      args?.gather ? [[args.gather, { start: ts, end: ts + dur }] as const] : [],
    ),
  );
  return { path, index, result, gathers, events: trace.length };
}

export function readTrace(folder: string): TraceEvent[] {
  const path = join(folder, TRACE_FILE);
  const isEvent = ({ ph, ts, dur }: TraceEvent): boolean =>
    ph === 'M' || (Number.isFinite(ts) && Number.isFinite(dur));
  try {
    const events: TraceEvent[] = isCoppiceFile(folder, TRACE_FILE)
      ? JSON.parse(readFileSync(path, 'utf8'))
      : [];
    if (events.length > 0 && events.every(isEvent)) return events;
  } catch {
    // The cause is the same to the user.
  }
  throw new InputError(`${path} is missing or damaged. Copy it again from its host.`);
}
