import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../../errors.js';
import { type ByteStream, openBytes, sourceName } from '../../files/byte-stream.js';
import { counted } from '../../text.js';
import { type Field, type Frame, madeUpName, type ReadOptions } from '../frame.js';
import { sideBySide, type Table, withGaps } from '../table.js';
import { readElements } from './array-file.js';
import { MissingCodes } from './cells.js';
import { isIdx, parseIdxHeader } from './idx.js';
import { LABEL } from './libsvm.js';
import { isNpy, parseNpyHeader } from './npy.js';

const LONGEST_IDX_HEADER = 1024;

/** An IDX or .npy file, with the labels from the file beside it if there is one. Three dimensions are images. */
export async function arrayFrame(path: string, stream: ByteStream, options: ReadOptions): Promise<Frame> {
  const source = sourceName(path);
  const { table, isImages } = await readArray(source, stream);
  const labelsPath = labelsBeside(path);
  const labels = labelsPath ? await readLabels(labelsPath, source, table.rows, options.signal) : undefined;
  const targets = Array.from({ length: labels?.columns ?? 0 }, (_, i) =>
    labels?.columns === 1 ? LABEL : `${LABEL}${i + 1}`,
  );
  const names = isImages
    ? targets
    : [...Array.from({ length: table.columns }, (_, i) => madeUpName(i)), ...targets];
  const cells = sideBySide(
    table.rows,
    [isImages ? undefined : table, labels].flatMap((part) => part ?? []),
  );
  return {
    source,
    fields: names.map((name): Field => ({ name, kind: 'number' })),
    named: false,
    targets: labels && targets,
    pixels: isImages ? table : undefined,
    dialect: { missing: options.missing, names },
    ...withGaps(cells, new MissingCodes(options).numbers),
  };
}

async function readArray(source: string, stream: ByteStream): Promise<{ table: Table; isImages: boolean }> {
  const start = await stream.peek(LONGEST_IDX_HEADER);
  const header = isNpy(start) ? await parseNpyHeader(source, stream) : parseIdxHeader(source, start);
  return { table: await readElements(source, stream, header), isImages: header.shape.length > 2 };
}

export function isArrayFile(start: Buffer): boolean {
  return isNpy(start) || isIdx(start);
}

/** Finds `train-labels-idx1-ubyte` for `train-images-idx3-ubyte`, and `y_train.npy` for `X_train.npy`. */
function labelsBeside(path: string): string | undefined {
  const name = basename(path);
  const x = /(?<![a-z])x(?![a-z])/i;
  return [
    name.replace('images', 'labels').replace('idx3', 'idx1'),
    name.replace(x, 'y'),
    name.replace(x, 'Y'),
  ]
    .filter((other) => other !== name)
    .flatMap((other) => [other, `${other}.gz`, other.replace(/\.gz$/, '')])
    .map((other) => join(dirname(path), other))
    .find(existsSync);
}

async function readLabels(path: string, source: string, rows: number, signal?: AbortSignal): Promise<Table> {
  const stream = await openBytes(path, signal);
  const { table } = await readArray(path, stream).finally(() => stream.close());
  if (table.rows === rows) return table;
  throw new InputError(
    `${source} has ${counted(rows, 'row')}, but its labels, ${path}, have ${counted(table.rows, 'row')}. Take both from the same data.`,
  );
}
