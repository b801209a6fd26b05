// Reads a column a page at a time. A row group often has a million rows, which is too much to hold under --memory.

import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import type { ColumnMetaData, Compressors, DataReader, PageHeader, SchemaTree } from 'hyparquet';
import { InputError } from '../../errors.js';
import { byteSize, quoted } from '../../text.js';
import { availableMemory } from '../limits.js';
import type { Cells } from './batches.js';
import { loadCompressors } from './parquet-codecs.js';
import type { ParquetFile } from './parquet-file.js';
import { indexArrayFor, indexedPage, type Page, plainPage } from './parquet-page.js';
import { columnType } from './parquet-types.js';

/** Enough for a page's header, unless it has the statistics of long texts. */
const USUAL_HEADER_BYTES = 1024;
/** Writers pad the last run of packed bits, by fewer values than this. */
const MOST_PADDING = 1024;
const USUAL_PAGE_BYTES = 1 << 20;
const MOST_PAGE_BYTES = 256e6;
/** The pages that are open at once, one for each column, may take this share of the memory. */
const SHARE_OF_MEMORY = 0.2;

async function loadHyparquet() {
  const { parquetHeader, readPage } = await import('hyparquet/src/column.js');
  const { convert, DEFAULT_PARSERS } = await import('hyparquet/src/convert.js');
  const { decompressPage } = await import('hyparquet/src/datapage.js');
  const { readVarInt } = await import('hyparquet/src/thrift.js');
  return { parquetHeader, readPage, convert, DEFAULT_PARSERS, decompressPage, readVarInt };
}

const readerOf = (bytes: Uint8Array): DataReader => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset: 0,
});

/** Decodes the pages of one file. hyparquet trusts the counts in a page, so each is checked first. */
export class PageReader {
  readonly #openBytes = new Map<string, number>();
  #allOpenBytes = 0;
  /** Each page is read into this before it is unpacked, since dropped arrays are slow to be freed. */
  readonly #room = new Uint8Array(2 * USUAL_PAGE_BYTES);

  private constructor(
    private readonly file: ParquetFile,
    private readonly cap: number,
    private readonly compressors: Compressors,
    private readonly library: Awaited<ReturnType<typeof loadHyparquet>>,
  ) {}

  /** `cap` is the bytes of --memory. */
  static async load(file: ParquetFile, cap = Infinity): Promise<PageReader> {
    return new PageReader(file, cap, await loadCompressors(), await loadHyparquet());
  }

  /** The cells of a flat column in one row group, which has `rows` rows. A page holds only until the next. */
  *pages(root: SchemaTree, column: SchemaTree, chunk: ColumnMetaData, rows: number): Generator<Page> {
    const { file, library } = this;
    const { name, type, repetition_type } = column.element;
    if (!type || chunk.type !== type) throw new Error('its type is not the one in the schema');
    if (chunk.codec !== 'UNCOMPRESSED' && !this.compressors[chunk.codec]) {
      throw new InputError(
        `${file.source}: column ${quoted(name)} is compressed with ${chunk.codec ?? 'an unknown codec'}, which is not read. Write it with Snappy or Zstandard.`,
      );
    }
    const { element, finished } = columnType(column.element);
    // Lenient decoding gives every bad byte the same character, so different values would become one category.
    const stringFromBytes = (bytes: Uint8Array): string => {
      if (!bytes || isUtf8(bytes)) return library.DEFAULT_PARSERS.stringFromBytes(bytes);
      throw new InputError(
        `${file.source}: column ${quoted(name)} holds bytes that are not UTF-8 text. Turn it into text, or name it in --ignore.`,
      );
    };
    const parsers = { ...library.DEFAULT_PARSERS, stringFromBytes };
    const decoder = {
      ...{ type, element, pathInSchema: column.path, schemaPath: [root, column] },
      ...{ codec: 'UNCOMPRESSED' as const, parsers, utf8: false },
    };
    // Read as plain integers with no dictionary, the indices come back as they are.
    const indexDecoder = { ...decoder, element: { name, type: 'INT32' as const } };
    let at = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
    let dictionary: Cells | undefined;
    let left = rows;
    let indexRoom = new ArrayBuffer(0);
    // A waiting generator would keep all its variables alive, so the decoding has a function of its own.
    const nextPage = (): Page => {
      const { header, start } = this.#headerAt(at);
      const own = header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header;
      const isDictionary = header.type === 'DICTIONARY_PAGE';
      const count = own?.num_values ?? Number.NaN;
      if (!(count >= 0 && (isDictionary ? !dictionary : count <= left)))
        throw new Error('its pages do not add up to its rows');
      const indexed = !isDictionary && own?.encoding.endsWith('_DICTIONARY') ? (dictionary ?? []) : undefined;
      const unpacked = Math.max(header.uncompressed_page_size, 8 * count);
      const held = indexed ? count * indexArrayFor(indexed).BYTES_PER_ELEMENT : unpacked;
      this.#reserve(name, isDictionary, unpacked, held);
      const bytes = this.#unpacked(file.read(start, header.compressed_page_size, this.#room), header, chunk);
      at = start + header.compressed_page_size;
      if (!isDictionary) this.#checkRuns(bytes, header, count, repetition_type !== 'REQUIRED');
      const plain = { ...header, compressed_page_size: bytes.length, uncompressed_page_size: bytes.length };
      const { data = [] } = library.readPage(
        readerOf(bytes),
        plain,
        indexed ? indexDecoder : decoder,
        undefined,
        0,
      );
      if (isDictionary) {
        dictionary = finished(library.convert(data, decoder));
        return nextPage();
      }
      if (data.length !== count || (Array.isArray(data) && data.includes(undefined)))
        throw new Error('a page lacks some of its values');
      left -= count;
      if (!indexed) return plainPage(finished(data));
      if (indexRoom.byteLength < held) indexRoom = new ArrayBuffer(held);
      return indexedPage(data as ArrayLike<number | null>, indexed, indexRoom);
    };
    while (left > 0) yield nextPage();
  }

  /** Reads the header at `at`, and finds where its page starts. */
  #headerAt(at: number): { header: PageHeader; start: number } {
    const most = Math.min(this.file.size - at, MOST_PAGE_BYTES);
    for (let length = USUAL_HEADER_BYTES; ; length *= 32) {
      const reader = readerOf(this.file.read(at, Math.min(length, most)));
      try {
        const header = this.library.parquetHeader(reader);
        return { header, start: at + reader.offset };
      } catch (error) {
        if (length >= most) throw error;
      }
    }
  }

  /** Counts a page in place of the column's last one, and refuses it before it is unpacked if it is too large. */
  #reserve(name: string, isDictionary: boolean, unpacked: number, held: number): void {
    const tooLarge = (cause: string, remedy = ''): InputError =>
      new InputError(
        `${this.file.source} is too large: ${cause}. Write it with smaller row groups${remedy}.`,
      );
    if (unpacked > MOST_PAGE_BYTES)
      throw tooLarge(
        `a page of column ${quoted(name)} unpacks to ${byteSize(unpacked)}, and the limit is ${byteSize(MOST_PAGE_BYTES)}`,
      );
    const key = `${isDictionary} ${name}`;
    this.#allOpenBytes += held - (this.#openBytes.get(key) ?? 0);
    this.#openBytes.set(key, held);
    const room = SHARE_OF_MEMORY * Math.min(this.cap, availableMemory());
    if (this.#allOpenBytes > room) {
      throw tooLarge(
        `a page of each column together take more than ${byteSize(room)}`,
        this.cap < availableMemory() ? ', or raise --memory' : '',
      );
    }
  }

  #unpacked(stored: Uint8Array, header: PageHeader, { codec }: ColumnMetaData): Uint8Array {
    if (header.crc !== undefined && header.crc >>> 0 !== crc32(stored))
      throw new Error('a page does not match its checksum');
    const { data_page_header_v2: second, uncompressed_page_size: length } = header;
    // The second kind of page leaves its levels, which mark the nulls, uncompressed.
    const levels = second ? second.repetition_levels_byte_length + second.definition_levels_byte_length : 0;
    if (codec === 'UNCOMPRESSED' || second?.is_compressed === false || levels === length)
      return stored.slice();
    const values = this.library.decompressPage(
      stored.subarray(levels),
      length - levels,
      codec,
      this.compressors,
    );
    return levels === 0 ? values : Buffer.concat([stored.subarray(0, levels), values]);
  }

  /** Nulls, dictionary indices and booleans come in runs. One damaged length could ask for billions of values. */
  #checkRuns(bytes: Uint8Array, header: PageHeader, count: number, hasNulls: boolean): void {
    const { data_page_header: first, data_page_header_v2: second } = header;
    const reader = readerOf(bytes);
    const walk = (width: number, end: number): void => {
      for (let seen = 0; seen < count && reader.offset < end; ) {
        const run = this.library.readVarInt(reader) >>> 0;
        const length = run & 1 ? 8 * (run >>> 1) : run >>> 1;
        if (length > count + MOST_PADDING) throw new Error('a run is longer than its page');
        reader.offset += run & 1 ? (length * width) / 8 : Math.ceil(width / 8);
        seen += length;
      }
      reader.offset = end;
    };
    const walkSized = (): void => {
      reader.offset += 4;
      walk(1, reader.offset + reader.view.getUint32(reader.offset - 4, true));
    };
    if (second) {
      if (!(second.num_nulls >= 0)) throw new Error('a page has a negative count');
      reader.offset = second.repetition_levels_byte_length;
      walk(1, reader.offset + second.definition_levels_byte_length);
    } else if (hasNulls) walkSized();
    const encoding = (first ?? second)?.encoding;
    if (encoding === 'RLE') walkSized();
    else if (encoding?.endsWith('_DICTIONARY')) walk(bytes[reader.offset++], bytes.length);
  }
}
