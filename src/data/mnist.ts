import { shared } from '../arrays.js';
import { InputError } from '../errors.js';
import { counted } from '../text.js';
import { IMAGE_SETS } from './catalogue.js';
import { type LocateOptions, locateFiles } from './locate.js';
import { shapeText, UNSIGNED_BYTE } from './readers/array-file.js';
import { type RawIdx, readRawIdx, tableOf } from './readers/idx.js';
import type { Dataset, Examples } from './table.js';

type ImageSet = keyof typeof IMAGE_SETS;

interface LabelledImages {
  readonly images: RawIdx;
  readonly labels: RawIdx;
  readonly labelsPath: string;
}

const CLASS_COUNT = 10;
const REPLACE = "Replace it with the data set's own file.";

/** The DC-ELM paper's task: the first 5,000 training and 900 test images of each of 3 and 6, in file order. */
export async function loadThreeAgainstSix(options: LocateOptions): Promise<Dataset> {
  const digits = [3, 6];
  const [train, test] = await readImageSet('mnist', options);
  return {
    train: firstOfEach(train, digits, 5000),
    test: firstOfEach(test, digits, 900),
    classes: digits.map(String),
  };
}

export async function loadAllImages(set: ImageSet, options: LocateOptions): Promise<Dataset> {
  const [train, test] = (await readImageSet(set, options)).map(({ images, labels }) => ({
    inputs: tableOf(images),
    targets: tableOf(labels),
  }));
  return { train, test, classes: Array.from({ length: CLASS_COUNT }, (_, label) => String(label)) };
}

async function readImageSet(set: ImageSet, options: LocateOptions): Promise<LabelledImages[]> {
  const [trainImages, trainLabels, testImages, testLabels] = await locateFiles(IMAGE_SETS[set], options);
  const [train, test] = await Promise.all([
    readLabelledImages(trainImages, trainLabels),
    readLabelledImages(testImages, testLabels),
  ]);
  const [trainSize, testSize] = [train, test].map(({ images }) => shapeText(images.shape.slice(1)));
  if (trainSize !== testSize) {
    throw new InputError(
      `${trainImages} holds images of ${trainSize} pixels, but ${testImages} of ${testSize}. ` +
        'Take both from the same data set.',
    );
  }
  return [train, test];
}

async function readLabelledImages(imagesPath: string, labelsPath: string): Promise<LabelledImages> {
  const [images, labels] = await Promise.all([readRawIdx(imagesPath), readRawIdx(labelsPath)]);
  if (images.type !== UNSIGNED_BYTE || images.shape.length !== 3 || images.rows === 0) {
    throw new InputError(`${imagesPath} does not hold images of one byte a pixel. ${REPLACE}`);
  }
  if (
    labels.type !== UNSIGNED_BYTE ||
    labels.columns !== 1 ||
    labels.data.some((label) => label >= CLASS_COUNT)
  ) {
    throw new InputError(`${labelsPath} does not hold labels from 0 to ${CLASS_COUNT - 1}. ${REPLACE}`);
  }
  if (images.rows !== labels.rows) {
    throw new InputError(
      `${imagesPath} holds ${counted(images.rows, 'image')}, but ${labelsPath} ${counted(labels.rows, 'label')}. ` +
        'Take both from the same data set.',
    );
  }
  return { images, labels, labelsPath };
}

/** Up to `most` images of each digit. Only these are copied to shared memory. */
function firstOfEach(
  { images, labels, labelsPath }: LabelledImages,
  digits: number[],
  most: number,
): Examples {
  const kept = Int32Array.from(
    digits.flatMap((digit) => {
      const rows = positionsOf(digit, labels.data, most);
      if (rows.length === 0) throw new InputError(`${labelsPath} labels no image as ${digit}. ${REPLACE}`);
      return rows;
    }),
  ).sort();

  const { columns } = images;
  const pixels = shared(Uint8Array, kept.length * columns);
  const classNumbers = shared(Uint8Array, kept.length);
  kept.forEach((row, i) => {
    images.data.copy(pixels, i * columns, row * columns, (row + 1) * columns);
    classNumbers[i] = digits.indexOf(labels.data[row]);
  });
  return {
    inputs: { rows: kept.length, columns, values: pixels },
    targets: { rows: kept.length, columns: 1, values: classNumbers },
  };
}

function positionsOf(digit: number, labels: Uint8Array, most: number): number[] {
  const rows: number[] = [];
  for (let row = 0; row < labels.length && rows.length < most; row++) {
    if (labels[row] === digit) rows.push(row);
  }
  return rows;
}
