// How a value travels between hosts. Node's own `v8.serialize` will not do, since one version may not read another's.
//
//     length of the JSON (4 bytes) · JSON · the bytes of each typed array
//
// Text, booleans, null and ordinary numbers stand for themselves in the JSON. All else is a list that begins with its
// kind. Bytes are little-endian.

const LENGTH = 4;
const TYPED_ARRAYS = {
  ...{ Float64Array, Float32Array, BigInt64Array, BigUint64Array },
  ...{ Int32Array, Uint32Array, Int16Array, Uint16Array, Int8Array, Uint8Array, Uint8ClampedArray },
};

type Plain = string | number | boolean | null | Plain[];

/** An instance of a class keeps its public fields, and loses its methods. */
export function encode(value: unknown): Uint8Array {
  const arrays: Uint8Array[] = [];
  function plain(own: unknown): Plain {
    if (typeof own === 'string' || typeof own === 'boolean' || own === null) return own;
    if (own === undefined) return ['undefined'];
    if (Object.is(own, -0)) return ['number', '-0'];
    if (typeof own === 'number') return Number.isFinite(own) ? own : ['number', String(own)];
    if (typeof own === 'bigint') return ['bigint', String(own)];
    if (Array.isArray(own)) return ['Array', ...Array.from(own, plain)];
    if (own instanceof Set) return ['Set', ...Array.from(own, plain)];
    if (own instanceof Map) return ['Map', ...[...own].flat().map(plain)];
    if (own instanceof Date) return ['Date', plain(own.getTime())];
    const kind = Object.prototype.toString.call(own).slice('[object '.length, -1);
    if (kind === 'Object') return [kind, ...Object.entries(own).flat().map(plain)];
    if (!ArrayBuffer.isView(own) || !Object.hasOwn(TYPED_ARRAYS, kind))
      throw new TypeError(`A ${kind} cannot be sent to another host.`);
    arrays.push(new Uint8Array(own.buffer, own.byteOffset, own.byteLength));
    return [kind, own.byteLength];
  }
  const json = Buffer.from(JSON.stringify(plain(value)));
  const length = Buffer.alloc(LENGTH);
  length.writeUInt32LE(json.length);
  return Buffer.concat([length, json, ...arrays]);
}

export function decode(message: Uint8Array): unknown {
  const bytes = Buffer.from(message.buffer, message.byteOffset, message.length);
  let position = LENGTH + bytes.readUInt32LE();
  function revived(own: Plain): unknown {
    if (!Array.isArray(own)) return own;
    const [kind, ...rest] = own as [string, ...Plain[]];
    const parts = rest.map(revived);
    if (kind === 'undefined') return undefined;
    if (kind === 'number') return Number(parts[0]);
    if (kind === 'bigint') return BigInt(parts[0] as string);
    if (kind === 'Array') return parts;
    if (kind === 'Set') return new Set(parts);
    if (kind === 'Map') return new Map(pairsOf(parts));
    if (kind === 'Date') return new Date(parts[0] as number);
    if (kind === 'Object') return Object.fromEntries(pairsOf(parts));
    const start = position;
    position += parts[0] as number;
    if (!Object.hasOwn(TYPED_ARRAYS, kind) || !(position <= bytes.length))
      throw new RangeError("Another host's message is not in Coppice's format.");
    // The copy is aligned, and can be transferred.
    const { buffer } = new Uint8Array(bytes.subarray(start, position));
    return new TYPED_ARRAYS[kind as keyof typeof TYPED_ARRAYS](buffer);
  }
  return revived(JSON.parse(bytes.toString('utf8', LENGTH, position)));
}

function pairsOf(parts: readonly unknown[]): [unknown, unknown][] {
  return Array.from({ length: parts.length / 2 }, (_, i) => [parts[2 * i], parts[2 * i + 1]]);
}
