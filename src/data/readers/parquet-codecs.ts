import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import type { CompressionCodec, Compressors } from 'hyparquet';

/** The codecs that hyparquet has itself. */
const BUILT_IN: readonly CompressionCodec[] = ['UNCOMPRESSED', 'SNAPPY'];

/** Loads what these codecs need. None unpacks a page to more than the length that its header gives. */
export async function compressorsFor(
  codecs: ReadonlySet<CompressionCodec | undefined>,
): Promise<Compressors> {
  const fromNode: Compressors = {
    GZIP: (input, length) => gunzipSync(input, { maxOutputLength: length || 1 }),
    BROTLI: (input, length) => brotliDecompressSync(input, { maxOutputLength: length || 1 }),
  };
  if (!codecs.has('ZSTD') && !codecs.has('LZ4') && !codecs.has('LZ4_RAW')) return fromNode;
  const { decompressLz4, decompressLz4Raw, decompressZstd } = await import('hyparquet-compressors');
  return {
    ...fromNode,
    ZSTD: (input, length) => decompressZstd(input, new Uint8Array(length)),
    LZ4: decompressLz4,
    LZ4_RAW: decompressLz4Raw,
  };
}

export function canUnpack(codec: CompressionCodec, compressors: Compressors): boolean {
  return BUILT_IN.includes(codec) || codec in compressors;
}
