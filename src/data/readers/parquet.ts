import type { FileMetaData, SchemaTree } from 'hyparquet';
import { InputError } from '../../errors.js';
import type { ByteStream } from '../../files/byte-stream.js';
import { quoted } from '../../text.js';
import type { Frame, ReadOptions } from '../frame.js';
import { checkColumns } from '../limits.js';
import { type Batch, batchFrames, batchRows, type Cells } from './batches.js';
import { namesIn } from './csv-layout.js';
import { ParquetFile } from './parquet-file.js';
import type { Page } from './parquet-page.js';
import { PageReader } from './parquet-pages.js';
import { oddContent } from './parquet-types.js';
import { TableReader } from './table-reader.js';

/** pandas saves its row labels under such a name, if they have none of their own. */
const UNNAMED_INDEX = /^__index_level_\d+__$/;

/** A Parquet file's rows, a batch at a time, each with the number of rows in the whole file. */
export async function* parquetFrames(
  path: string,
  bytes: ByteStream,
  options: ReadOptions,
): AsyncGenerator<[Frame, rows: number]> {
  const file = await ParquetFile.open(path, bytes);
  try {
    const { source } = file;
    const { metadata, rows } = await file.footer();
    const { root, columns } = await schemaOf(file, metadata);
    checkColumns(source, columns.length);
    if (columns.length === 0) return;
    const names = namesIn(
      source,
      columns.map(({ element }) => element.name.trim()),
    );
    const table = new TableReader(source, { names, named: true, unit: 'row' }, options);
    for (const [index, column] of columns.entries()) {
      const odd = table.readers[index].kind !== 'unread' && oddContent(column);
      if (odd)
        throw new InputError(
          `${source}: column ${quoted(names[index])} ${odd}. Turn it into plain columns, or name it in --ignore.`,
        );
    }

    const groups = metadata.row_groups.map(({ num_rows, columns }) => ({
      rows: Number(num_rows),
      chunks: new Map(columns.map(({ meta_data }) => [meta_data?.path_in_schema.join('\0'), meta_data])),
    }));
    const reader = await PageReader.load(file, options.memory);
    function* pagesOf(column: SchemaTree): Generator<Page> {
      const { name } = column.element;
      for (const [place, { rows, chunks }] of groups.entries()) {
        try {
          const chunk = chunks.get(name);
          if (!chunk) throw new Error('the footer does not say where it is');
          yield* reader.pages(root, column, chunk, rows);
        } catch (error) {
          throw file.damaged(`column ${quoted(name)} of row group ${place + 1}`, error);
        }
      }
    }
    const takers = columns.map((column) => cellTaker(pagesOf(column)));
    function* batches(size: number): Iterable<Batch> {
      for (let top = 0; top < rows; top += size) {
        const lines = new Int32Array(Math.min(size, rows - top)).map((_, row) => top + row + 1);
        yield { lines, column: (index) => takers[index](lines.length) };
      }
    }
    for await (const frame of batchFrames(table, batches(batchRows(table)), options.signal))
      yield [frame, rows];
  } finally {
    file.close();
  }
}

/** Counts the cells of a stored Parquet file from its footer alone. */
export async function parquetCells(path: string): Promise<number> {
  const file = ParquetFile.stored(path);
  return (await file.footer().finally(() => file.close())).cells;
}

/** The table's columns. A pandas index comes first, as in its CSV, and is left out if it has no name. */
async function schemaOf(
  file: ParquetFile,
  metadata: FileMetaData,
): Promise<{ root: SchemaTree; columns: SchemaTree[] }> {
  const { parquetSchema } = await import('hyparquet/src/metadata.js');
  try {
    const root = parquetSchema(metadata);
    if (root.children.some(({ element }) => element.name === undefined))
      throw new Error('a column has no name');
    const index = indexNames(metadata);
    const place = ({ element }: SchemaTree): number =>
      index.includes(element.name) ? index.indexOf(element.name) : index.length;
    const columns = root.children.filter(({ element }) => !UNNAMED_INDEX.test(element.name));
    return { root, columns: columns.sort((a, b) => place(a) - place(b)) };
  } catch (error) {
    throw file.damaged('its schema', error);
  }
}

function indexNames({ key_value_metadata }: FileMetaData): unknown[] {
  const note = key_value_metadata?.find(({ key }) => key === 'pandas')?.value ?? '';
  // The whole note is not always JSON, since Python writes NaN into it.
  return JSON.parse(/"index_columns":\s*(\[(?:\s*"(?:[^"\\]|\\.)*",?)*\s*\])/.exec(note)?.[1] ?? '[]');
}

/** Returns a function that takes the column's next `count` cells, in a piece for each page that they lie in. */
function cellTaker(pages: Iterator<Page>): (count: number) => Cells[] {
  let page: Page = [];
  let at = 0;
  return (count) => {
    const pieces: Cells[] = [];
    for (let left = count; left > 0; ) {
      if (at === page.length) [page, at] = [pages.next().value, 0];
      const end = Math.min(page.length, at + left);
      pieces.push(page.slice(at, end));
      left -= end - at;
      at = end;
    }
    return pieces;
  };
}
