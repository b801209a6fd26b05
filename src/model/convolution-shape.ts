import { InputError } from '../errors.js';
import { counted } from '../text.js';

export const FILTER_SIDE = 7;
export const WINDOW_SIDE = 6;
export const WINDOW_STRIDE = 4;
const LEAST_SIDE = FILTER_SIDE + WINDOW_SIDE - 1;

export interface ConvolutionShape {
  /** Along one side: the places of a filter in the image, and the windows over those places. */
  readonly places: number;
  readonly windows: number;
  /** Each filter gives windows² units, though the last may give fewer. */
  readonly filters: number;
}

export function convolutionShape(inputs: number, units: number): ConvolutionShape {
  const side = Math.sqrt(inputs);
  if (!Number.isInteger(side) || side < LEAST_SIDE) {
    throw new InputError(
      `--activation conv needs square images of at least ${LEAST_SIDE} × ${LEAST_SIDE} pixels, and a row here has ` +
        `${counted(inputs, 'input')}. Choose another activation.`,
    );
  }
  const places = side - FILTER_SIDE + 1;
  const windows = Math.floor((places - WINDOW_SIDE) / WINDOW_STRIDE) + 1;
  return { places, windows, filters: Math.ceil(units / windows ** 2) };
}
