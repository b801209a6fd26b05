// Whole numbers of up to 32 bits, packed end to end with the lowest bit first, so that every machine reads them alike.

/** A number's upper half as a float64: its sign, its whole exponent and 20 bits. A float32 could not hold tiny weights. */
export const SHORT_FLOAT_BITS = 32;
const HALF = 16;
const scratch = new DataView(new ArrayBuffer(8));

/** A place in some bytes, with the bits that have yet to be written or handed out. */
class BitCursor {
  protected bytes: Uint8Array = new Uint8Array();
  protected place = 0;
  protected pending = 0;
  protected count = 0;

  open(bytes: Uint8Array, place: number): void {
    this.bytes = bytes;
    this.place = place;
    this.pending = this.count = 0;
  }
}

export class BitWriter extends BitCursor {
  write(value: number, bits: number): void {
    if (bits > HALF) {
      this.write(value & 0xffff, HALF);
      this.write(value >>> HALF, bits - HALF);
      return;
    }
    this.pending |= value << this.count;
    for (this.count += bits; this.count >= 8; this.count -= 8) {
      this.bytes[this.place++] = this.pending;
      this.pending >>>= 8;
    }
  }

  /** Rounds towards 0, and returns what a reader will get. */
  writeShortFloat(value: number): number {
    scratch.setFloat64(0, value);
    this.write(scratch.getUint32(0), SHORT_FLOAT_BITS);
    scratch.setUint32(4, 0);
    return scratch.getFloat64(0);
  }

  writeFloat(value: number): void {
    scratch.setFloat64(0, value);
    this.write(scratch.getUint32(0), 32);
    this.write(scratch.getUint32(4), 32);
  }

  close(): void {
    if (this.count > 0) this.bytes[this.place] = this.pending;
  }
}

export class BitReader extends BitCursor {
  read(bits: number): number {
    if (bits > HALF) return this.read(HALF) + this.read(bits - HALF) * 2 ** HALF;
    for (; this.count < bits; this.count += 8) this.pending |= this.bytes[this.place++] << this.count;
    const value = this.pending & ((1 << bits) - 1);
    this.pending >>>= bits;
    this.count -= bits;
    return value;
  }

  readShortFloat(): number {
    return floatOf(this.read(SHORT_FLOAT_BITS), 0);
  }

  readFloat(): number {
    return floatOf(this.read(32), this.read(32));
  }
}

function floatOf(upper: number, lower: number): number {
  scratch.setUint32(0, upper);
  scratch.setUint32(4, lower);
  return scratch.getFloat64(0);
}
