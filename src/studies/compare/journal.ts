// The runs of a comparison that has not ended, a line of JSON for each. They outlast Ctrl-C and a kill.

import { createHash, type Hash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { RunError } from '../../errors.js';
import { writeAtomically } from '../../files/atomic-write.js';
import { causeOf } from '../../files/failures.js';
import { COMPARE_JOURNAL_FILE, isCoppiceFile } from '../../files/output-files.js';
import { readSmallFile } from '../../files/small-file.js';
import { resultSchema } from '../../formats/result-file.js';
import { stampOf } from '../../inputs/row-source.js';
import { findBackend } from '../../kernels/load.js';
import { coppiceVersion } from '../../machine.js';
import { isBuiltInLoss } from '../../objectives/catalogue.js';
import { type RunPlan, rowsOf } from '../../plan/run-plan.js';
import { isBuiltIn } from '../../solvers/catalogue.js';
import type { ComparedRun } from './compared-run.js';

type Outcome = Pick<ComparedRun, 'result' | 'curve'>;

export class Journal {
  readonly #path: string;
  readonly #header: string;
  /** The runs that were found in the file, by their keys. */
  readonly #earlier = new Map<string, Outcome>();
  readonly #digests = new WeakMap<object, string>();
  /** Whether the file was left by this same command, which may then go on without `--force`. */
  readonly isOwn: boolean;
  #opening?: Promise<void>;

  /** `command` is all that the user asked for. */
  constructor(folder: string, command: unknown) {
    this.#path = join(folder, COMPARE_JOURNAL_FILE);
    this.#header = JSON.stringify({ format: 'coppice-compare-journal', command: digestOf(command) });
    const isThere = existsSync(this.#path) && isCoppiceFile(folder, COMPARE_JOURNAL_FILE);
    const [header, ...lines] = isThere ? readFileSync(this.#path, 'utf8').split('\n') : [];
    this.isOwn = header === this.#header;
    const schema = z.object({ key: z.string(), result: resultSchema(), curve: z.array(z.object({})) });
    for (const line of lines.map(parsedLine)) {
      if (!schema.safeParse(line).success) continue;
      const { key, ...outcome } = line as Outcome & { key: string };
      this.#earlier.set(key, outcome);
    }
  }

  get size(): number {
    return this.#earlier.size;
  }

  /** A digest of all that decides a run: its settings, its rows and graph, the user's modules, and the program. */
  async keyOf(plan: RunPlan): Promise<string> {
    const { workers: _workers, timeout: _timeout, ...settings } = plan.settings;
    const { solver, loss, kernels, files, test } = settings;
    const rows = await rowsOf(plan);
    if (!this.#digests.has(rows)) this.#digests.set(rows, digestOf(rows));
    const data = plan.splits === 'rows' ? await plan.data() : undefined;
    const ownLoss = data && loss !== undefined && !isBuiltInLoss(loss) ? [loss] : [];
    const modules = [...(isBuiltIn(solver) ? [] : [solver]), ...ownLoss].map(readSmallFile);
    // Rows that are read in passes are not at hand, so their files stand for them.
    const stamps = data?.passes && [...(files ?? []), ...(test ? [test as string] : [])].map(stampOf);
    const program = [coppiceVersion(), findBackend(kernels).instructionSet];
    return digestOf([
      settings,
      this.#digests.get(rows),
      data?.shards,
      plan.network.graph,
      modules,
      stamps,
      program,
    ]);
  }

  find(key: string): Outcome | undefined {
    return this.#earlier.get(key);
  }

  async add(key: string, outcome: Outcome): Promise<void> {
    // The file is first written anew, since a kill may have left half a line at its end.
    this.#opening ??= writeAtomically(this.#path, [
      `${this.#header}\n`,
      ...Array.from(this.#earlier, (earlier) => lineOf(...earlier)),
    ]);
    await this.#opening;
    try {
      appendFileSync(this.#path, lineOf(key, outcome));
    } catch (cause) {
      throw new RunError(`Cannot write ${this.#path}: ${causeOf(cause)}.`, { cause });
    }
  }
}

function lineOf(key: string, { result, curve }: Outcome): string {
  return `${JSON.stringify({ key, result, curve })}\n`;
}

function parsedLine(line: string): unknown {
  try {
    // JSON writes null for the numbers of a run that overflowed.
    return JSON.parse(line, (_key, value) => value ?? Number.NaN);
  } catch {
    return undefined;
  }
}

function digestOf(value: unknown): string {
  return fed(createHash('sha256'), value).digest('hex');
}

function fed(hash: Hash, value: unknown): Hash {
  if (ArrayBuffer.isView(value)) return hash.update(`${value.byteLength}:`).update(value as Uint8Array);
  if (typeof value !== 'object' || value === null) return hash.update(`${JSON.stringify(value)},`);
  const fields = value as Record<string, unknown>;
  for (const key of Object.keys(fields).sort())
    if (fields[key] !== undefined) fed(hash.update(`{${key}:`), fields[key]);
  return hash.update('}');
}
