import { InputError } from '../errors.js';
import { counted, quoted } from '../text.js';
import type { InputLayer } from './architecture.js';

const LEAST_SIDE = 3;
/** Ink whose rows have a smaller variance than this lies in one row, and so has no slant. */
export const LEAST_VARIANCE = 1e-9;

/** Why these inputs are not a square image, if they are not. */
export function whyNoImage({ columns }: Pick<InputLayer, 'columns'>): string | undefined {
  const category = columns.find(({ kind }) => kind === 'category');
  if (category) return `${quoted(category.name)} holds categories`;
  const side = Math.sqrt(columns.length);
  if (Number.isInteger(side) && side >= LEAST_SIDE) return undefined;
  return `a row here has ${counted(columns.length, 'input')}`;
}

export function withDeskewing(input: InputLayer, deskew?: boolean): InputLayer {
  if (!deskew) return input;
  const fault = whyNoImage(input);
  if (fault) {
    throw new InputError(
      `--deskew needs square images of at least ${LEAST_SIDE} × ${LEAST_SIDE} pixels, and ${fault}. ` +
        'Leave it out, or name the columns that are not pixels in --ignore.',
    );
  }
  return { ...input, deskew };
}

/**
 * Centres and straightens square images. With the positive pixels as mass, of centre (r̄, c̄) and slant
 * a = cov(r, c) / var(r), the new pixel at (r, c) from the middle is the old image at (r̄ + r, c̄ + c + a r),
 * interpolated bilinearly. Beyond its edges the old image is 0.
 */
export class Deskewer {
  readonly #side: number;
  /** The old image, in a border of zeros one pixel wide. */
  readonly #framed: Float64Array;
  /** Each row's mass, and that mass's moment about column 0. */
  readonly #masses: Float64Array;
  readonly #moments: Float64Array;

  constructor(pixels: number) {
    this.#side = Math.sqrt(pixels);
    this.#framed = new Float64Array((this.#side + 2) ** 2);
    this.#masses = new Float64Array(this.#side);
    this.#moments = new Float64Array(this.#side);
  }

  /** Changes the image at `start` in place. One with no mass stays as it is. */
  straighten(image: Float64Array, start: number): void {
    const side = this.#side;
    const masses = this.#masses;
    const moments = this.#moments;
    this.#read(image, start);
    let mass = 0;
    let meanRow = 0;
    let meanColumn = 0;
    for (let row = 0; row < side; row++) {
      mass += masses[row];
      meanRow += row * masses[row];
      meanColumn += moments[row];
    }
    if (!(mass > 0)) return;
    meanRow /= mass;
    meanColumn /= mass;

    let variance = 0;
    let covariance = 0;
    for (let row = 0; row < side; row++) {
      variance += (row - meanRow) ** 2 * masses[row];
      covariance += (row - meanRow) * (moments[row] - meanColumn * masses[row]);
    }
    const slant = variance > LEAST_VARIANCE * mass ? covariance / variance : 0;
    const middle = (side - 1) / 2;
    image.fill(0, start, start + side * side);
    for (let row = 0; row < side; row++) {
      const r = row - middle;
      this.#writeRow(image, start + row * side, meanRow + r, meanColumn - middle + slant * r);
    }
  }

  #read(image: Float64Array, start: number): void {
    const side = this.#side;
    const framed = this.#framed;
    for (let row = 0, from = start; row < side; row++) {
      let mass = 0;
      let moment = 0;
      for (let column = 0, to = (row + 1) * (side + 2) + 1; column < side; column++) {
        const pixel = image[from++];
        const ink = (pixel + Math.abs(pixel)) / 2;
        framed[to++] = pixel;
        mass += ink;
        moment += column * ink;
      }
      this.#masses[row] = mass;
      this.#moments[row] = moment;
    }
  }

  /** Writes the old image's line from (y, x) rightwards. All its pixels share the same four weights. */
  #writeRow(image: Float64Array, start: number, y: number, x: number): void {
    const side = this.#side;
    if (!(y >= -1 && y < side && x >= -side && x < side)) return;
    const framed = this.#framed;
    const top = Math.floor(y) | 0;
    const left = Math.floor(x) | 0;
    const down = y - top;
    const right = x - left;
    const above = (top + 1) * (side + 2) + left + 1;
    const below = above + side + 2;
    let column = Math.max(0, -1 - left);
    let before = (1 - down) * framed[above + column] + down * framed[below + column];
    for (const end = Math.min(side, side - left); column < end; column++) {
      const after = (1 - down) * framed[above + column + 1] + down * framed[below + column + 1];
      image[start + column] = (1 - right) * before + right * after;
      before = after;
    }
  }
}
