import { shared } from '../arrays.js';
import { InputError } from '../errors.js';
import { counted } from '../text.js';
import { IMAGE_SETS } from './catalogue.js';
import { type LocateOptions, locateFiles } from './locate.js';
import { shapeText, UNSIGNED_BYTE } from './readers/array-file.js';
import { type RawIdx, readRawIdx, tableOf } from './readers/idx.js';
import type { Dataset, Examples } from './table.js';

type ImageSet = keyof typeof IMAGE_SETS;

/** Given a file's labels, prepares for its images, which take far longer to unzip. */
type Picker = (labels: RawIdx, labelsPath: string) => (images: RawIdx) => Examples;

const CLASS_COUNT = 10;
const REPLACE = "Replace it with the data set's own file.";

/** The DC-ELM paper's task: the first 5,000 training and 900 test images of each of 3 and 6, in file order. */
export async function loadThreeAgainstSix(options: LocateOptions): Promise<Dataset> {
  const digits = [3, 6];
  const [train, test] = await readImageSet(
    'mnist',
    options,
    firstOfEach(digits, 5000),
    firstOfEach(digits, 900),
  );
  return { train, test, classes: digits.map(String) };
}

export async function loadAllImages(set: ImageSet, options: LocateOptions): Promise<Dataset> {
  const all: Picker = (labels) => (images) => ({ inputs: tableOf(images), targets: tableOf(labels) });
  const [train, test] = await readImageSet(set, options, all, all);
  return { train, test, classes: Array.from({ length: CLASS_COUNT }, (_, label) => String(label)) };
}

async function readImageSet(
  set: ImageSet,
  options: LocateOptions,
  ...pickers: Picker[]
): Promise<Examples[]> {
  const [trainImages, trainLabels, testImages, testLabels] = await locateFiles(IMAGE_SETS[set], options);
  const [train, test] = await Promise.all([
    readLabelledImages(trainImages, trainLabels, pickers[0]),
    readLabelledImages(testImages, testLabels, pickers[1]),
  ]);
  const [trainSize, testSize] = [train.size, test.size];
  if (trainSize !== testSize) {
    throw new InputError(
      `${trainImages} holds images of ${trainSize} pixels, but ${testImages} of ${testSize}. ` +
        'Take both from the same data set.',
    );
  }
  return [train.examples, test.examples];
}

async function readLabelledImages(
  imagesPath: string,
  labelsPath: string,
  picker: Picker,
): Promise<{ examples: Examples; size: string }> {
  const [images, { labels, pick }] = await Promise.all([
    readRawIdx(imagesPath),
    readLabels(labelsPath).then((labels) => ({ labels, pick: picker(labels, labelsPath) })),
  ]);
  if (images.type !== UNSIGNED_BYTE || images.shape.length !== 3 || images.rows === 0) {
    throw new InputError(`${imagesPath} does not hold images of one byte a pixel. ${REPLACE}`);
  }
  if (images.rows !== labels.rows) {
    throw new InputError(
      `${imagesPath} holds ${counted(images.rows, 'image')}, but ${labelsPath} ${counted(labels.rows, 'label')}. ` +
        'Take both from the same data set.',
    );
  }
  return { examples: pick(images), size: shapeText(images.shape.slice(1)) };
}

async function readLabels(path: string): Promise<RawIdx> {
  const labels = await readRawIdx(path);
  if (
    labels.type !== UNSIGNED_BYTE ||
    labels.columns !== 1 ||
    labels.data.some((label) => label >= CLASS_COUNT)
  )
    throw new InputError(`${path} does not hold labels from 0 to ${CLASS_COUNT - 1}. ${REPLACE}`);
  return labels;
}

/** Up to `most` images of each digit. Only these are copied to shared memory. */
function firstOfEach(digits: number[], most: number): Picker {
  return ({ data: labels }, labelsPath) => {
    const found = digits.map((digit) => positionsOf(digit, labels, most));
    const kept = Int32Array.from(found.flat()).sort();
    const classNumbers = shared(Uint8Array, kept.length);
    for (let i = 0; i < kept.length; i++) classNumbers[i] = digits.indexOf(labels[kept[i]]);
    return ({ columns, data }) => {
      const missing = digits.find((_, i) => found[i].length === 0);
      if (missing !== undefined)
        throw new InputError(`${labelsPath} labels no image as ${missing}. ${REPLACE}`);
      // The rows are first moved together where they lie, which takes no view of each.
      for (let i = 0; i < kept.length; i++)
        data.copyWithin(i * columns, kept[i] * columns, (kept[i] + 1) * columns);
      return {
        inputs: tableOf({ rows: kept.length, columns, data: data.subarray(0, kept.length * columns) }),
        targets: { rows: kept.length, columns: 1, values: classNumbers },
      };
    };
  };
}

function positionsOf(digit: number, labels: Uint8Array, most: number): number[] {
  const rows: number[] = [];
  for (let row = labels.indexOf(digit); row >= 0 && rows.length < most; row = labels.indexOf(digit, row + 1))
    rows.push(row);
  return rows;
}
