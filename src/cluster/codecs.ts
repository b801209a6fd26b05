// The ways to code a vector in fewer bits.

import { hashToUniform, seedFor } from '../random.js';
import { type BitReader, type BitWriter, SHORT_FLOAT_BITS } from './bit-stream.js';

/** Rounding to four levels or more never leaves more than about this share of a vector's squared length. */
const MOST_ROUNDING_ERROR = 0.75;

export type Coding =
  | { readonly kind: 'bits'; readonly bits: number }
  | { readonly kind: 'top' | 'random'; readonly share: number };

/** For vectors of one length. `draw` is a number that both ends know, and that differs from message to message. */
export interface Codec {
  readonly bits: number;
  write(values: Float64Array, writer: BitWriter, draw: number): void;
  read(values: Float64Array, reader: BitReader, draw: number): void;
}

export function codecFor(coding: Coding, length: number, seed: number): Codec {
  const draws = seedFor(seed, 'coding');
  if (coding.kind === 'bits') return coding.bits === 1 ? signs(length, draws) : levels(length, coding.bits);
  const kept = keptOf(coding.share, length);
  return coding.kind === 'top' ? largest(length, kept) : drawn(length, kept, draws);
}

/**
 * The error that a code leaves over the error that it removes, in squared lengths, for a vector of normal entries. It is
 * also about the number of rounds by which a copy lags behind its message.
 */
export function noiseOf(coding: Coding, length: number): number {
  const left =
    coding.kind !== 'bits'
      ? (1 - keptOf(coding.share, length) / length) ** (coding.kind === 'top' ? 3 : 1)
      : coding.bits === 1
        ? 1 - 1 / peakOf(length)
        : Math.min(MOST_ROUNDING_ERROR, peakOf(length) / (3 * (2 ** coding.bits - 1) ** 2));
  return left / (1 - left);
}

/** About the largest square among so many standard normal numbers. */
function peakOf(length: number): number {
  return 2 * Math.log(2 * length);
}

/** At least one. The margin keeps 0.07 of 100 at 7. */
function keptOf(share: number, length: number): number {
  return Math.ceil(share * length * (1 - 1e-12));
}

/** Rounds each entry to the nearest of 2^b levels, which span the largest entry and its negative. */
function levels(length: number, bits: number): Codec {
  const top = 2 ** bits - 1;
  return {
    bits: SHORT_FLOAT_BITS + length * bits,
    write(values, writer): void {
      const range = writer.writeShortFloat(largestSize(values)) || 1;
      for (let i = 0; i < length; i++)
        writer.write(Math.max(0, Math.min(top, Math.round(((values[i] / range + 1) * top) / 2))), bits);
    },
    read(values, reader): void {
      const range = reader.readShortFloat();
      for (let i = 0; i < length; i++) values[i] = range * ((2 * reader.read(bits)) / top - 1);
    },
  };
}

/**
 * Two levels at the largest entry would add as much error as they remove. So each sign is drawn, with odds that make it
 * right on average, and the levels are low enough for the draws' noise to fade.
 */
function signs(length: number, seed: number): Codec {
  return {
    ...levels(length, 1),
    write(values, writer, draw): void {
      const most = largestSize(values);
      writer.writeShortFloat(most / peakOf(length));
      for (let i = 0; i < length; i++)
        writer.write(Number(values[i] > most * (2 * hashToUniform(seed, draw, i) - 1)), 1);
    },
  };
}

function largestSize(values: Float64Array): number {
  let most = 0;
  for (let i = 0; i < values.length; i++) most = Math.max(most, Math.abs(values[i]));
  return most;
}

/** Sends the largest entries, each with its place. */
function largest(length: number, kept: number): Codec {
  const placeBits = Math.ceil(Math.log2(length));
  const sizes = new Float64Array(length);
  // An entry that has overflowed must be sent too, so that the run is seen to diverge.
  const sizeOf = (value: number): number => (Number.isNaN(value) ? Infinity : Math.abs(value));
  return {
    bits: kept * (SHORT_FLOAT_BITS + placeBits),
    write(values, writer): void {
      for (let i = 0; i < length; i++) sizes[i] = sizeOf(values[i]);
      const least = sizes.sort()[length - kept];
      let ties = sizes.lastIndexOf(least) + 1 - (length - kept);
      for (let i = 0; i < length; i++) {
        const size = sizeOf(values[i]);
        if (size < least || (size === least && ties-- <= 0)) continue;
        writer.write(i, placeBits);
        writer.writeShortFloat(values[i]);
      }
    },
    read(values, reader): void {
      values.fill(0);
      for (let i = 0; i < kept; i++) values[reader.read(placeBits)] = reader.readShortFloat();
    },
  };
}

/** Sends entries that are drawn at random. Both ends repeat the draw, so the places cost nothing. */
function drawn(length: number, kept: number, seed: number): Codec {
  const places = new Int32Array(length);
  function shuffle(draw: number): void {
    for (let i = 0; i < length; i++) places[i] = i;
    for (let i = 0; i < kept; i++) {
      const other = i + Math.floor((length - i) * hashToUniform(seed, draw, i));
      const place = places[other];
      places[other] = places[i];
      places[i] = place;
    }
  }
  return {
    bits: kept * SHORT_FLOAT_BITS,
    write(values, writer, draw): void {
      shuffle(draw);
      for (let i = 0; i < kept; i++) writer.writeShortFloat(values[places[i]]);
    },
    read(values, reader, draw): void {
      shuffle(draw);
      values.fill(0);
      for (let i = 0; i < kept; i++) values[places[i]] = reader.readShortFloat();
    },
  };
}
