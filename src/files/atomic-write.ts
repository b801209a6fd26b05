import { existsSync } from 'node:fs';
import { readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { RunError } from '../errors.js';
import { causeOf } from './failures.js';

type Chunk = string | Uint8Array;
export type Content = Chunk | Iterable<Chunk>;

const BATCH_CHARACTERS = 1 << 18;

/** Writes a file whole or not at all: a reader, or a crash, finds either the old content or the new. */
export async function writeAtomically(path: string, content: Content | AsyncIterable<Chunk>): Promise<void> {
  const chunks = typeof content === 'string' || content instanceof Uint8Array ? [content] : content;
  // The draft goes in the same folder, because a rename is atomic only within one file system.
  const draft = join(dirname(path), `.coppice-${crypto.randomUUID()}.tmp`);
  try {
    await writeFile(draft, Symbol.asyncIterator in chunks ? chunks : batched(chunks), { flush: true });
    await rename(draft, path);
  } catch (error) {
    // A failure to tidy up must not hide the failure to write.
    await rm(draft, { force: true }).catch(() => {});
    throw new RunError(`Cannot write ${path}: ${causeOf(error)}.`, { cause: error });
  }
}

/** Removes what writes that were killed have left in a folder. */
export async function removeDrafts(folder: string): Promise<void> {
  for (const name of existsSync(folder) ? await readdir(folder) : [])
    if (/^\.coppice-[\w-]+\.tmp$/.test(name)) await rm(join(folder, name));
}

/** Joins short strings, so that a file given line by line does not cost a system call a line. */
function* batched(chunks: Iterable<Chunk>): Generator<Chunk> {
  let text = '';
  for (const chunk of chunks) {
    const isText = typeof chunk === 'string';
    if (isText) text += chunk;
    if (isText && text.length < BATCH_CHARACTERS) continue;
    yield text;
    text = '';
    if (!isText) yield chunk;
  }
  yield text;
}
