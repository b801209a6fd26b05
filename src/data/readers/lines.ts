import { InputError } from '../../errors.js';
import { codeOf } from '../../files/failures.js';
import { counted } from '../../text.js';

export const LONGEST_LINE = 1 << 25;

/** UTF-8 text in runs of whole lines, each ending in \n whichever way the file ends its lines. */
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

/** The first runs of text, joined: as many as it takes to satisfy `enough`. */
export async function readHead(
  runs: AsyncIterator<string>,
  enough: (head: string) => boolean,
): Promise<string> {
  let head = '';
  while (!enough(head)) {
    const { done, value } = await runs.next();
    if (done) break;
    head += value;
  }
  return head;
}
