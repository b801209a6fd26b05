// LIBSVM's format: a label, then index:value for each feature that is not 0.

import { InputError } from '../../errors.js';
import { grouped, quoted } from '../../text.js';
import type { Frame, ReadOptions } from '../frame.js';
import { MOST_SPARSE_COLUMNS } from '../limits.js';
import { MissingCodes } from './cells.js';
import { columnReaders } from './column-reader.js';
import { textOf } from './lines.js';
import { frameThenError } from './partial-frame.js';

export const LABEL = 'label';
const SPARSE_LINE = /^\s*(([^\s,;:#]+|\d+(,\d+)+)\s+)?(qid:\d+\s+)?\d+:[-+.\de]+\s*($|#|\s\d+:)/i;
const BARE_LINE = /^\s*([-+.\d]+\s*)?(#.*)?$/;

/** True if the first line with more than a label or a comment has features. */
export function isLibsvm(head: string): boolean {
  const first = head.split('\n', 1000).find((line) => !BARE_LINE.test(line));
  return SPARSE_LINE.test(first ?? '');
}

/** A frame for each run of lines. Feature k is in column k, so files may count from 0 or from 1. */
export async function* libsvmFrames(
  source: string,
  head: string,
  rest: AsyncIterable<Buffer>,
  options: ReadOptions,
): AsyncGenerator<Frame> {
  const placeOf = (line: number): string => `${source}, line ${line}`;
  const context = { decimal: 'point', missing: new MissingCodes(options), placeOf } as const;
  const [labels] = columnReaders([LABEL], context, { ...options, labels: [LABEL] });
  let line = 0;
  let columns = 0;

  const framesOf = (run: string): Iterable<Frame> => {
    const [values, lines, offsets, indices, weights]: number[][] = [[], [], [0], [], []];
    const read = (): void => {
      for (const text of run.slice(0, -1).split('\n')) {
        line++;
        const words = text.split('#')[0].trim().split(/\s+/);
        if (words[0] === '') continue;
        const labelled = !words[0].includes(':');
        if (words[0].includes(',') && labelled) {
          throw new InputError(
            `${placeOf(line)} has the labels ${quoted(words[0])}: this is multi-label SVMlight, and a model learns one label. ` +
              'Make a file for each label.',
          );
        }
        values.push(labelled ? labels.read(words[0], line) : Number.NaN);
        let ascending = true;
        for (let word = Number(labelled), last = -1; word < words.length; word++) {
          if (words[word].startsWith('qid:')) continue;
          const [index, value] = parseFeature(words[word], () => `${placeOf(line)}, column ${word + 1}`);
          ascending &&= index > last;
          last = index;
          columns = Math.max(columns, index + 1);
          indices.push(index);
          weights.push(value);
        }
        if (!ascending) refuseRepeats(indices.slice(offsets[lines.length]), placeOf(line));
        offsets.push(indices.length);
        lines.push(line);
      }
    };
    return frameThenError(read, () => ({
      source,
      fields: [labels.field],
      named: true,
      dialect: { missing: options.missing },
      targets: [LABEL],
      rows: lines.length,
      columns: 1,
      values: Float64Array.from(values).subarray(0, lines.length),
      lines: Int32Array.from(lines),
      features: {
        rows: lines.length,
        columns,
        offsets: Int32Array.from(offsets),
        indices: Int32Array.from(indices).subarray(0, offsets[lines.length]),
        values: Float64Array.from(weights).subarray(0, offsets[lines.length]),
      },
    }));
  };

  yield* framesOf(head);
  for await (const run of rest) yield* framesOf(textOf(run));
  labels.finish();
}

function parseFeature(word: string, place: () => string): [index: number, value: number] {
  const colon = word.indexOf(':');
  const [index, value] = [Number(word.slice(0, colon)), Number(word.slice(colon + 1))];
  if (
    !(colon > 0 && colon < word.length - 1 && Number.isInteger(index) && index >= 0 && Number.isFinite(value))
  ) {
    throw new InputError(
      `${place()}: ${quoted(word)} is not an index and a number, such as 7:0.5. Correct it.`,
    );
  }
  if (index > MOST_SPARSE_COLUMNS) {
    throw new InputError(
      `${place()}: index ${index} is past the limit of ${grouped(MOST_SPARSE_COLUMNS)}. Use fewer features.`,
    );
  }
  return [index, value];
}

function refuseRepeats(columns: readonly number[], place: string): void {
  const repeated = columns.toSorted((a, b) => a - b).find((column, i, sorted) => column === sorted[i + 1]);
  if (repeated !== undefined) throw new InputError(`${place} gives index ${repeated} twice. Give it once.`);
}
