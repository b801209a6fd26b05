import { createRequire } from 'node:module';
import { messageOf, RunError } from '../errors.js';
import { FIGURE_FOLDER, REPORT_FILE } from '../files/output-files.js';
import type { Files, OutputFolder } from '../files/output-folder.js';
import type { Spec } from './charts/style.js';
import { STYLE_SHEET } from './style-sheet.js';

/** With more columns than this, a narrow screen stacks each row's cells. */
const MOST_COLUMNS_ON_PHONE = 4;
/** A longer cell may be a path or a name with no blank in it, and so may break anywhere. */
const LONGEST_UNBROKEN = 16;

/** A figure with no `spec` has nothing to show, and is left out. */
export interface Figure {
  /** This names its SVG file, so files/output-files.ts must list it. */
  readonly name: string;
  readonly title: string;
  readonly caption?: string;
  readonly spec: Spec | undefined;
}

type Tone = 'good' | 'plain' | 'doubtful' | 'bad';

/** Without a `header`, each row begins with its label. */
export interface TextTable {
  readonly header?: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

/** A table with what only a page can show. */
export interface PageTable extends TextTable {
  readonly note?: string;
  /** Whether it takes a figure's place in the grid, rather than the whole width. */
  readonly isBeside?: boolean;
  /** One for each row, whose last cell is then a verdict. */
  readonly tones?: readonly Tone[];
}

/** A number that is shown large. */
export interface KeyScore {
  readonly label: string;
  readonly value: string;
  readonly notes: readonly string[];
}

/** A string is a paragraph. A list of `items` is folded away under its `summary`. */
export type PageBlock =
  | string
  | Figure
  | PageTable
  | { readonly scores: readonly KeyScore[] }
  | { readonly notice: string }
  | { readonly command: string }
  | { readonly summary: string; readonly items: readonly string[] };

/** The answer that the reader came for. */
export interface Verdict {
  readonly tone: Tone;
  readonly word: string;
  readonly text: string;
}

export interface Section {
  readonly heading?: string;
  readonly blocks: readonly (PageBlock | undefined)[];
}

export interface Page {
  readonly title: string;
  readonly verdict?: Verdict;
  readonly sections: readonly Section[];
}

/** Saves `files` with their page. A page that cannot be drawn is an error, but does not cost the work. */
export async function saveWithPage(
  folder: OutputFolder,
  page: () => Page,
  ...[files, checkpoint]: Parameters<OutputFolder['replace']>
): Promise<void> {
  let drawn: Files;
  try {
    drawn = await pageFiles(page());
  } catch (cause) {
    await folder.replace(files, checkpoint);
    throw new RunError(`All is saved in ${folder.path} but its report, which failed: ${messageOf(cause)}`, {
      cause,
    });
  }
  await folder.replace({ ...files, ...drawn }, checkpoint);
}

/** report.html, with its figures inline, and each figure as a file too. */
export async function pageFiles(page: Page): Promise<Files> {
  const { renderSvg }: typeof import('./render.js') = createRequire(import.meta.url)('#render');
  const svgs = new Map<string, string>();
  for (const block of page.sections.flatMap(({ blocks }) => blocks))
    if (typeof block === 'object' && 'spec' in block && block.spec)
      svgs.set(block.name, await renderSvg(block.spec));
  const figures = Array.from(svgs, ([name, svg]) => [`${FIGURE_FOLDER}/${name}.svg`, svg]);
  return { [REPORT_FILE]: htmlOf(page, svgs), ...Object.fromEntries(figures) };
}

function htmlOf({ title, verdict, sections }: Page, svgs: ReadonlyMap<string, string>): string {
  const lead = verdict
    ? `<p class="verdict ${verdict.tone}">${element('strong', verdict.word)} ${escaped(verdict.text)}</p>`
    : '';
  const body = sections.map(
    ({ heading, blocks }) =>
      `<section>${heading ? element('h2', heading) : ''}\n${blocks.map((block) => (block ? blockHtml(block, svgs) : '')).join('\n')}</section>`,
  );
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
${element('title', title)}
<style>${STYLE_SHEET}</style>
${element('h1', title)}
${lead}
${body.join('\n')}
</html>
`;
}

function blockHtml(block: PageBlock, svgs: ReadonlyMap<string, string>): string {
  if (typeof block === 'string') return element('p', block);
  if ('command' in block)
    return `<pre>${block.command
      .split(/ (?=--)/)
      .map((part) => element('span', part))
      .join(' ')}</pre>`;
  if ('notice' in block) return `<p class="notice doubtful">${escaped(block.notice)}</p>`;
  if ('items' in block)
    return `<details>${element('summary', block.summary)}<ul>${block.items.map((item) => element('li', item)).join('')}</ul></details>`;
  if ('scores' in block)
    return block.scores.length > 0 ? `<dl>${block.scores.map(scoreHtml).join('')}</dl>` : '';
  if ('rows' in block) return tableHtml(block);
  const { name, title, caption = '' } = block;
  if (!svgs.has(name)) return '';
  const picture = `<div role="img" aria-label="${escaped(title)}">${svgs.get(name)}</div>`;
  const link = `<a href="${FIGURE_FOLDER}/${name}.svg">SVG</a>`;
  return `<figure id="${name}">${element('h3', title)}${picture}<figcaption>${escaped(caption)} ${link}</figcaption></figure>`;
}

function scoreHtml({ label, value, notes }: KeyScore): string {
  return `<div>${element('dt', label)}${[value, ...notes].map((text) => element('dd', text)).join('')}</div>`;
}

function tableHtml({ header = [], rows, note, isBeside, tones }: PageTable): string {
  const head =
    header.length > 0 ? `<thead><tr>${header.map((cell) => element('th', cell)).join('')}</thead>` : '';
  const body = rows.map(
    (row, i) => `<tr${tones ? ` class="${tones[i]}"` : ''}>${row.map(cellHtml).join('')}\n`,
  );
  const titles = header.map((title, i) => `--title-${i}:${cssString(title)}`).join(';');
  const stacks = header.length > MOST_COLUMNS_ON_PHONE ? ` class="stacks" style="${titles}"` : '';
  const table = `<table${stacks}>${head}<tbody>${body.join('')}</table>`;
  return `<div class="table${isBeside ? ' beside' : ''}">${table}${note ? element('p', note) : ''}</div>`;
}

function cellHtml(text: string, column: number): string {
  const tag = column === 0 ? 'th' : 'td';
  return text.length > LONGEST_UNBROKEN
    ? `<${tag} class="long">${escaped(text)}</${tag}>`
    : element(tag, text);
}

function cssString(text: string): string {
  return `'${text.replace(/[^\w ]/gu, (sign) => `\\${sign.codePointAt(0)?.toString(16)} `)}'`;
}

function element(tag: string, text: string): string {
  return `<${tag}>${escaped(text)}</${tag}>`;
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
