import type { MessagePart, MessagePlan } from '../solvers/site.js';
import { BitReader, BitWriter } from './bit-stream.js';
import { type Codec, type Coding, codecFor, noiseOf } from './codecs.js';

/** Codes how a solver's message differs from the copy that its hearers have. Both lie in `numbers`. */
export class MessageCoder {
  readonly bytes: number;
  /** Of the noisiest part. */
  readonly noise: number;
  /** A part with no codec is sent as it is. */
  readonly #parts: readonly { places: Int32Array; values: Float64Array; codec?: Codec }[];
  readonly #writer = new BitWriter();
  readonly #reader = new BitReader();

  constructor(
    { size, parts = [{ start: 0, rows: 1, columns: size }] }: Pick<MessagePlan, 'size' | 'parts'>,
    coding: Coding,
    seed: number,
  ) {
    this.#parts = parts.map((part) => {
      const places = placesOf(part);
      const codec = part.isExact ? undefined : codecFor(coding, places.length, seed);
      return { places, codec, values: new Float64Array(places.length) };
    });
    const bits = this.#parts.reduce((sum, { places, codec }) => sum + (codec?.bits ?? 64 * places.length), 0);
    this.bytes = Math.ceil(bits / 8);
    this.noise = Math.max(
      ...this.#parts.map(({ codec, places }) => (codec ? noiseOf(coding, places.length) : 0)),
    );
  }

  encode(
    numbers: Float64Array,
    message: number,
    copy: number,
    code: Uint8Array,
    at: number,
    draw: number,
  ): void {
    const writer = this.#writer;
    writer.open(code, at);
    for (const { places, values, codec } of this.#parts) {
      if (codec) {
        for (let i = 0; i < places.length; i++)
          values[i] = numbers[message + places[i]] - numbers[copy + places[i]];
        codec.write(values, writer, draw);
      } else for (const place of places) writer.writeFloat(numbers[message + place]);
    }
    writer.close();
  }

  /** Brings a copy up to date. The sender does this too, so that all copies have the same bits. */
  apply(numbers: Float64Array, copy: number, code: Uint8Array, at: number, draw: number): void {
    const reader = this.#reader;
    reader.open(code, at);
    for (const { places, values, codec } of this.#parts) {
      if (codec) {
        codec.read(values, reader, draw);
        for (let i = 0; i < places.length; i++) numbers[copy + places[i]] += values[i];
      } else for (const place of places) numbers[copy + place] = reader.readFloat();
    }
  }
}

function placesOf({ start, rows, columns, rowStep = columns }: MessagePart): Int32Array {
  return new Int32Array(rows * columns).map(
    (_, i) => start + Math.floor(i / columns) * rowStep + (i % columns),
  );
}
