// The one way in which an output folder is written. New files are drafted inside the folder's lock. Once all are
// whole, a journal says where each goes, so that the next writer can finish the moves of one that was killed.

import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputError, RunError } from '../errors.js';
import { type Content, removeDrafts, writeAtomically } from './atomic-write.js';
import { causeOf, codeOf } from './failures.js';
import { type FolderLock, lockFolder, locksIn } from './folder-lock.js';
import {
  isCoppiceFile,
  isOutputName,
  isSameFile,
  OUTPUT_FILES,
  type OutputKind,
  outputsIn,
  PENDING_FOLDER,
  SHAREABLE_FOLDER,
} from './output-files.js';

const JOURNAL_FILE = 'journal.json';
const OLD_PREFIX = 'old-';

export interface Claim {
  readonly kind: OutputKind;
  /** Whether earlier output may be replaced. */
  readonly force?: boolean;
  /** The paths that the work reads. Anything that is not a path is passed over. */
  readonly inputs?: readonly unknown[];
}

/** Maps each name in the folder to its content, or to a function that writes it. They are written in order. */
export type Files = Record<string, Content | ((path: string) => Promise<unknown>)>;

interface Journal {
  readonly kind: OutputKind;
  readonly remove: readonly string[];
  /** Drafts, which are named by their place in this list. */
  readonly add: readonly string[];
  /** Files that move up from the pending folder. */
  readonly promote: readonly string[];
}

export class OutputFolder {
  readonly #claim: Claim;
  readonly #lock: FolderLock;
  /** The outermost folder that had to be made. */
  readonly #made?: string;

  private constructor(
    readonly path: string,
    claim: Claim,
    lock: FolderLock,
    made?: string,
  ) {
    this.#claim = claim;
    this.#lock = lock;
    this.#made = made;
  }

  /** Takes the folder, or refuses it. Call it before the work, and `release` after. */
  static async claim(path: string, claim: Claim): Promise<OutputFolder> {
    let folder: OutputFolder | undefined;
    try {
      checkWritable(path);
      const made = fs.mkdirSync(resolve(path), { recursive: true });
      folder = new OutputFolder(path, claim, await lockFolder(path), made);
      for (const lock of folder.#lock.abandoned) finishMoves(path, lock);
      checkOutputFolder(path, claim);
      await removeDrafts(path);
      await removeDrafts(join(path, PENDING_FOLDER));
      return folder;
    } catch (error) {
      folder?.release();
      throw codeOf(error) ? unwritable(path, error) : error;
    }
  }

  /** Holds the folder for as long as `work` takes. */
  static async hold<T>(path: string, claim: Claim, work: (folder: OutputFolder) => Promise<T>): Promise<T> {
    const folder = await OutputFolder.claim(path, claim);
    return work(folder).finally(() => folder.release());
  }

  /** The names of the earlier output that is in it. */
  outputs(): string[] {
    return outputsIn(this.path, this.#claim.kind);
  }

  /**
   * Puts `files` in place of the earlier output, all or none. What `keep` names stays, and what `promote` names
   * moves up from the pending folder.
   */
  async replace(
    files: Files,
    { keep = [], promote = [] }: { keep?: readonly string[]; promote?: readonly string[] } = {},
  ): Promise<void> {
    const { kind } = this.#claim;
    const add = Object.keys(files);
    const unlisted = add.find((name) => !isOutputName(kind, name));
    if (unlisted) throw new RangeError(`${unlisted} is not listed in output-files.ts.`);
    try {
      for (const [i, file] of Object.values(files).entries()) {
        const draft = join(this.#lock.path, String(i));
        await (typeof file === 'function' ? file(draft) : writeAtomically(draft, file));
      }
      checkOutputFolder(this.path, { ...this.#claim, force: true });
      const staying = [...add, ...keep, ...promote.flatMap((name) => [name, `${PENDING_FOLDER}/${name}`])];
      const remove = this.outputs().filter((name) => !staying.includes(name));
      // A new folder takes room, so it is made while a full disk can still do no harm.
      for (const name of add) fs.mkdirSync(dirname(join(this.path, name)), { recursive: true });
      for (const name of this.outputs()) deferFreeing(join(this.path, name), this.#lock.path);
      const journal: Journal = { kind, remove, add, promote };
      await writeAtomically(join(this.#lock.path, JOURNAL_FILE), JSON.stringify(journal));
    } catch (error) {
      const cause = error instanceof RunError ? error.cause : error;
      if (!codeOf(cause)) throw error;
      throw new RunError(`Cannot write to ${this.path}: ${causeOf(cause)}. What it held is unchanged.`, {
        cause,
      });
    }
    try {
      followJournal(this.path, this.#lock.path);
    } catch (cause) {
      throw new RunError(
        `Cannot move the new files into ${this.path}: ${causeOf(cause)}. The next command that writes there will move them.`,
        { cause },
      );
    }
    // A live network holds its folder for long, and the old files may have rows that were dropped.
    for (const name of fs.readdirSync(this.#lock.path).filter((name) => name.startsWith(OLD_PREFIX)))
      fs.rmSync(join(this.#lock.path, name), { force: true });
  }

  release(): void {
    this.#lock.stopHeartbeat();
    if (fs.existsSync(join(this.#lock.path, JOURNAL_FILE))) return;
    fs.rmSync(this.#lock.path, { recursive: true, force: true });
    for (const name of [PENDING_FOLDER, SHAREABLE_FOLDER]) removeIfEmpty(join(this.path, name));
    for (let own = resolve(this.path); this.#made && own.startsWith(this.#made); own = dirname(own))
      removeIfEmpty(own);
  }
}

/** Lists the paths among a run's options or settings. */
export function inputsOf(options: object): unknown[] {
  const { files, test, topology, solver, loss, schema, add, remove, addNode, update } = options as Record<
    string,
    unknown
  >;
  return [
    files,
    test,
    topology,
    solver,
    loss,
    schema,
    add,
    remove,
    addNode,
    update ? inputsOf(update) : [],
  ].flat();
}

/** Makes the checks of `claim`, except that for another writer, and changes nothing. */
export function checkOutputFolder(folder: string, { kind, force, inputs = [] }: Claim): void {
  checkWritable(folder);
  const outputs = outputsIn(folder, kind);
  for (const name of outputs) {
    const path = join(folder, name);
    if (inputs.some((input) => typeof input === 'string' && isSameFile(input, path)))
      throw new InputError(`${path} is an input, and would be replaced. Choose another --out, or move it.`);
    if (!isCoppiceFile(folder, name))
      throw new InputError(
        `${path} is in the way: Coppice did not write it, and will not replace it. Move it, or use another folder.`,
      );
  }
  if (!force && outputs.length > 0)
    throw new InputError(
      `${folder} already holds a run. Choose another --out, or add --force to replace it.`,
    );
}

/** Lets a reader find a whole run, even if its writer was killed while it moved the files into place. */
export async function recoverFolder(folder: string): Promise<void> {
  if (!fs.existsSync(`${folder}/`)) return;
  if (!locksIn(folder).some((lock) => fs.existsSync(join(folder, lock, JOURNAL_FILE)))) return;
  const { path, abandoned, stopHeartbeat } = await lockFolder(folder);
  stopHeartbeat();
  for (const lock of [...abandoned, path]) finishMoves(folder, lock);
  removeIfEmpty(join(folder, PENDING_FOLDER));
}

function checkWritable(folder: string): void {
  let existing = resolve(folder);
  while (!fs.existsSync(existing)) existing = dirname(existing);
  try {
    fs.accessSync(`${existing}/`, fs.constants.W_OK);
  } catch (error) {
    throw unwritable(folder, error);
  }
}

function unwritable(folder: string, cause: unknown): Error {
  const Kind = ['ENOSPC', 'EDQUOT'].includes(codeOf(cause)) ? RunError : InputError;
  return new Kind(`Cannot write to ${folder}: ${causeOf(cause)}.`, { cause });
}

function finishMoves(folder: string, lock: string): void {
  if (fs.existsSync(join(lock, JOURNAL_FILE))) followJournal(folder, lock);
  fs.rmSync(lock, { recursive: true, force: true });
}

/** This is safe to repeat from any point. It is synchronous, so that nothing but a kill can come between the moves. */
function followJournal(folder: string, lock: string): void {
  const { kind, remove, add, promote }: Journal = JSON.parse(
    fs.readFileSync(join(lock, JOURNAL_FILE), 'utf8'),
  );
  const [marker] = OUTPUT_FILES[kind];
  const moves = [
    ...promote.map((name) => ({ name, from: join(folder, PENDING_FOLDER, name) })),
    ...add.map((name, i) => ({ name, from: join(lock, String(i)) })),
  ]
    .filter(({ name, from }) => isOutputName(kind, name) && fs.existsSync(from))
    .sort((a, b) => Number(a.name === marker) - Number(b.name === marker));
  // The marker goes first and comes back last, so that it never stands beside another run's files.
  for (const name of [...(moves.at(-1)?.name === marker ? [marker] : []), ...remove])
    if (isOutputName(kind, name)) fs.rmSync(join(folder, name), { force: true });
  for (const { name, from } of moves) fs.renameSync(from, join(folder, name));
  fs.rmSync(join(lock, JOURNAL_FILE));
}

/** Freeing the old files' blocks is most of the time that the moves take. A second link puts it off until after them. */
function deferFreeing(path: string, lock: string): void {
  try {
    fs.linkSync(path, join(lock, OLD_PREFIX + crypto.randomUUID()));
  } catch {
    // Some file systems have no links.
  }
}

function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch {
    // It holds something, or is gone already.
  }
}
