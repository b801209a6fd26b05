import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import type { Compressors } from 'hyparquet';

/** Loads the codecs. None unpacks a page to more than the length that its header gives. */
export async function loadCompressors(): Promise<Compressors> {
  const { compressors, decompressZstd } = await import('hyparquet-compressors');
  return {
    ...compressors,
    GZIP: (input, length) => gunzipSync(input, { maxOutputLength: length || 1 }),
    BROTLI: (input, length) => brotliDecompressSync(input, { maxOutputLength: length || 1 }),
    // The library compares its output array with 1, which would otherwise turn the whole array into text.
    ZSTD: (input, length) =>
      decompressZstd(input, Object.assign(new Uint8Array(length), { toString: () => '' })),
  };
}
