import { setTimeout } from 'node:timers/promises';
import { InputError } from '../../errors.js';
import { codeOf } from '../../files/failures.js';
import { counted } from '../../text.js';

export const LONGEST_LINE = 1 << 25;
/** This many lines are enough to tell a title from a header, and a header from a row. */
const FEWEST_LINES = 5;

/** Decodes UTF-8 into runs of whole lines. Each line ends in \n, whichever way the file ends its lines. */
export async function* wholeLines(source: string, bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let rest = '';
  try {
    for await (const chunk of bytes) {
      const text = decoder.decode(chunk, { stream: true });
      // A \r at the very end may be half of \r\n.
      const end = 1 + Math.max(text.lastIndexOf('\n'), text.slice(0, -1).lastIndexOf('\r'));
      if (end > 0) yield withPlainEnds(rest + text.slice(0, end));
      rest = end > 0 ? text.slice(end) : rest + text;
      if (rest.length > LONGEST_LINE) {
        throw new InputError(
          `${source} has a line of over ${counted(LONGEST_LINE, 'character')}, which is the limit.`,
        );
      }
    }
    rest += decoder.decode();
  } catch (error) {
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw new InputError(`${source} is not UTF-8 text, IDX or .npy. Save it as CSV in UTF-8.`);
  }
  if (rest) yield withPlainEnds(`${rest}\n`);
}

function withPlainEnds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/**
 * Splits a text into its head and the rest. The head grows until it satisfies `enough` or, with `idleMilliseconds`, until it
 * has a few lines and no more come for that many milliseconds.
 */
export async function splitHead(
  runs: AsyncGenerator<string>,
  enough: (head: string) => boolean,
  idleMilliseconds?: number,
): Promise<{ head: string; rest: AsyncIterable<string> }> {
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
    head += arrived.value;
  }
  return { head, rest: runs };
}

async function* after(
  next: Promise<IteratorResult<string>>,
  runs: AsyncGenerator<string>,
): AsyncIterable<string> {
  const { done, value } = await next;
  if (!done) yield value;
  yield* runs;
}
