import { featureName, type ReadOptions } from '../data/frame.js';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import type { Span } from '../model/architecture.js';
import { type Collective, sourceOn } from '../preprocessing/collective.js';
import { needsSchema, type PublicSchema } from '../preprocessing/schema.js';
import { withFeatureFields } from '../preprocessing/tables.js';
import { counted } from '../text.js';
import { changed, type RowSource } from './row-source.js';

/** `name` is what messages call arrays. */
export type Open = (source: Source, options: ReadOptions, name: string) => Promise<RowSource>;

interface Opening {
  readonly open: Open;
  readonly hosts: Collective;
  readonly staySparse: boolean;
  readonly declared?: PublicSchema;
  readonly isMasked: boolean;
}

export interface OpenSources {
  readonly files: readonly RowSource[];
  readonly span?: Span;
  /** The names of the columns that LIBSVM's features have become. */
  readonly features: readonly string[];
}

/** LIBSVM features become columns like any others, unless they are to stay sparse. They then have a `span`. */
export async function openAll(
  sources: readonly Source[],
  options: ReadOptions,
  { open, hosts, staySparse, declared, isMasked }: Opening,
): Promise<OpenSources> {
  const opened: RowSource[] = [];
  const own = [];
  for (const source of sources) {
    const file = await open(source, options, sources.length > 1 ? `x of node ${opened.length}` : 'x');
    const { pixels, features } = file.head;
    const count = features && declared?.features;
    if (features && !count && isMasked) {
      const roles = { targets: file.head.targets ?? [], inputs: [], kept: [] };
      throw needsSchema('A masked run cannot tell how many features LIBSVM rows have', file.head, roles);
    }
    let [first, end] = [1, count ? count + 1 : 0];
    // LIBSVM rows have no header, so only a schema or a pass over them can tell which features there are.
    for await (const frame of features && !count ? file.frames() : []) {
      if (frame.features?.indices.includes(0)) first = 0;
      end = frame.features?.columns ?? 0;
    }
    const kind = pixels
      ? `images of ${counted(pixels.columns, 'pixel')}`
      : features
        ? 'LIBSVM rows'
        : 'a table';
    opened.push(file);
    own.push({ source: sourceOn(hosts, file.head), kind, first, end });
  }
  const files = (await hosts.gather(own, 'kinds of files')).flat();
  const odd = files.find(({ kind }) => kind !== files[0].kind);
  if (odd) {
    throw new InputError(
      `${files[0].source} holds ${files[0].kind} and ${odd.source} ${odd.kind}. Give files of one kind.`,
    );
  }
  const first = files.reduce((least, file) => Math.min(least, file.first), 1);
  const end = files.reduce((most, file) => Math.max(most, file.end), first);
  if (staySparse && end > first) return { files: opened, span: { first, count: end - first }, features: [] };
  return {
    files: opened.map((file) => changed(file, (frame) => withFeatureFields(frame, first, end))),
    features: Array.from({ length: end - first }, (_, i) => featureName(first + i)),
  };
}
