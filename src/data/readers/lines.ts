import { isUtf8 } from 'node:buffer';
import { setTimeout } from 'node:timers/promises';
import { InputError } from '../../errors.js';
import { counted } from '../../text.js';

export const LONGEST_LINE = 1 << 25;
/** This many lines are enough to tell a title from a header, and a header from a row. */
const FEWEST_LINES = 5;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** Cuts UTF-8 into runs of whole lines, and leaves out a byte order mark. */
export async function* wholeLines(source: string, bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const notText = (): InputError =>
    new InputError(`${source} is not UTF-8 text, Parquet, .xlsx, IDX or .npy. Save it as CSV in UTF-8.`);
  let isFirst = true;
  const runOf = (parts: Buffer[]): Buffer => {
    const run = Buffer.concat(parts);
    if (!isUtf8(run)) throw notText();
    const isMarked = isFirst && run.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK);
    isFirst = false;
    return isMarked ? run.subarray(BYTE_ORDER_MARK.length) : run;
  };
  // It checks and measures the unfinished line, which in a binary file may never end.
  let decoder = new TextDecoder('utf-8', { fatal: true });
  let rest: Buffer[] = [];
  let characters = 0;
  for await (const chunk of bytes) {
    // A \r at the very end may be half of \r\n.
    const end = 1 + Math.max(chunk.lastIndexOf('\n'), chunk.subarray(0, -1).lastIndexOf('\r'));
    const run = end > 0 ? runOf([...rest, chunk.subarray(0, end)]) : undefined;
    if (run) [decoder, rest, characters] = [new TextDecoder('utf-8', { fatal: true }), [], 0];
    rest.push(chunk.subarray(end));
    try {
      characters += decoder.decode(chunk.subarray(end), { stream: true }).length;
    } catch {
      throw notText();
    }
    if (run) yield run;
    if (characters > LONGEST_LINE) {
      throw new InputError(
        `${source} has a line of over ${counted(LONGEST_LINE, 'character')}, which is the limit.`,
      );
    }
  }
  const last = runOf([...rest, Buffer.from('\n')]);
  if (last.length > 1) yield last;
}

/** Each line ends in \n, whichever way the file ends its lines. */
export function textOf(run: Uint8Array): string {
  return Buffer.from(run.buffer, run.byteOffset, run.length).toString().replace(/\r\n?/g, '\n');
}

/**
 * Splits a text into its head and the rest. The head grows until it satisfies `enough` or, with `idleMilliseconds`, until it
 * has a few lines and no more come for that many milliseconds.
 */
export async function splitHead(
  runs: AsyncGenerator<Buffer>,
  enough: (head: string) => boolean,
  idleMilliseconds?: number,
): Promise<{ head: string; rest: AsyncIterable<Buffer> }> {
  let head = '';
  while (!enough(head)) {
    const next = runs.next();
    const mayStart =
      idleMilliseconds !== undefined && head.trim().split('\n', FEWEST_LINES).length === FEWEST_LINES;
    const arrived = await (mayStart
      ? Promise.race([next, setTimeout(idleMilliseconds, undefined, { ref: false })])
      : next);
    if (!arrived) return { head, rest: after(next, runs) };
    if (arrived.done) break;
    head += textOf(arrived.value);
  }
  return { head, rest: runs };
}

async function* after(
  next: Promise<IteratorResult<Buffer>>,
  runs: AsyncGenerator<Buffer>,
): AsyncIterable<Buffer> {
  const { done, value } = await next;
  if (!done) yield value;
  yield* runs;
}
