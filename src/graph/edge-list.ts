import { InputError } from '../errors.js';
import { openBytes } from '../files/byte-stream.js';
import { byteSize, counted, grouped, quoted } from '../text.js';
import { parseBandwidth, parseDuration } from '../units.js';
import { type EdgeListText, isNumber, lineError, type Row, scanEdgeList } from './edge-list-syntax.js';
import { graphFromLinks, linksOf, SPEEDS, type Speed } from './graph.js';
import type { Graph, Link } from './types.js';

/** Anything higher is an identifier of some other kind, not a place in a list of nodes. */
const HIGHEST_NODE = 1_000_000;
/** Every line is held in memory while the file is checked. */
const MOST_LINES = 5_000_000;
const MOST_BYTES = 500_000_000;
/** `1,250` and `1.250` are each a fraction in some countries and over a thousand in others. */
const MAYBE_THOUSANDS = /^\+?[1-9]\d{0,2}[.,]\d{3}$/;

interface ListedLink extends Link {
  readonly line: number;
}

/** Reads `i j [weight] [latency] [bandwidth]`, a line per link. The graph has `options.nodes` nodes, or as many as the file. */
export async function readEdgeList(path: string, options: { nodes?: number } = {}): Promise<Graph> {
  return (await readNumberedGraph(path, options?.nodes)).graph;
}

/** The graph, whose nodes count from 0, and the number that the file gives its first node. */
export async function readNumberedGraph(
  path: string,
  asked?: number,
): Promise<{ graph: Graph; first: number }> {
  const { rows, directed, declaredNodes } = scanEdgeList(path, await readLines(path));
  if (rows.length === 0 && !declaredNodes) {
    throw new InputError(
      `${path} holds no links. Write one a line, as "i j" or "i j weight" with nodes numbered from 0 or 1, in UTF-8.`,
    );
  }
  const links = parseLinks(path, rows);
  const first = firstNode(path, links, declaredNodes?.count);
  const nodes = nodeCount(path, links, first, declaredNodes, asked);
  const fromZero = Array.from(withoutRepeats(path, links, directed), (link) => ({
    ...link,
    from: link.from - first,
    to: link.to - first,
  }));
  return { graph: graphFromLinks(nodes, fromZero, { directed }), first };
}

/** The text that `readEdgeList` reads back as the same nodes, links, weights and speeds. */
export function formatEdgeList(graph: Graph): string {
  const lines: string[] = [];
  const linked = new Uint8Array(graph.nodes);
  for (const { from, to, weight, latency, bandwidth = Infinity } of linksOf(graph)) {
    const speeds = `${latency === undefined ? '' : ` ${latency}s`}${bandwidth < Infinity ? ` ${bandwidth}bit` : ''}`;
    lines.push(`${from} ${to} ${weight}${speeds}\n`);
    linked[from] = 1;
    linked[to] = 1;
  }
  const direction = graph.directed ? '# directed\n' : '';
  const size = linked.includes(0) ? `# nodes ${graph.nodes}\n` : '';
  return direction + size + lines.join('');
}

async function readLines(path: string): Promise<string[]> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of await openBytes(path)) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MOST_BYTES)
      throw new InputError(`${path} holds over ${byteSize(MOST_BYTES)}. Use a graph with fewer links.`);
  }
  const lines = Buffer.concat(chunks)
    .toString()
    .split(/\r\n?|\n/, MOST_LINES + 1);
  if (lines.length > MOST_LINES) {
    throw new InputError(`${path} has over ${grouped(MOST_LINES)} lines. Use a graph with fewer links.`);
  }
  return lines;
}

function parseLinks(path: string, rows: Row[]): ListedLink[] {
  const decimalComma = rows.some(
    ({ fields: [, , weight] }) => weight?.includes(',') && !MAYBE_THOUSANDS.test(weight),
  );
  return rows.map(({ line, fields, speeds }) => {
    const refusal = (problem: string): InputError => lineError(path, line, problem);
    const from = parseNode(fields[0], refusal);
    const to = parseNode(fields[1], refusal);
    if (from === to) throw refusal(`node ${from} is linked to itself. Remove the line.`);
    const weight = parseWeight(fields[2] ?? '1', decimalComma, refusal);
    return { from, to, weight, line, ...parseSpeeds(speeds, refusal) };
  });
}

/** The unit tells a latency from a bandwidth, so they may come in either order. */
function parseSpeeds(texts: readonly string[], refusal: (problem: string) => InputError): Pick<Link, Speed> {
  const speeds: Partial<Record<Speed, number>> = {};
  for (const text of texts) {
    if (/^[1-9]\d{0,2},\d{3}(?!\d)/.test(text))
      throw refusal(
        `the comma in ${quoted(text)} could mark decimals or thousands. Write a point, or leave it out.`,
      );
    const [latency, bandwidth] = [parseDuration, parseBandwidth].map((parse) =>
      parse(text.replace(',', '.')),
    );
    const [name, value] =
      latency >= 0 ? (['latency', latency] as const) : (['bandwidth', bandwidth] as const);
    if (Number.isNaN(value))
      throw refusal(
        `${quoted(text)} is not a weight, a latency such as 20ms, or a bandwidth such as 10Mbit.`,
      );
    if (name in speeds) throw refusal(`the link's ${name} is given twice. Keep one.`);
    speeds[name] = value;
  }
  return speeds;
}

function parseNode(text: string, refusal: (problem: string) => InputError): number {
  const node = parseNumber(text);
  if (!Number.isInteger(node) || node < 0 || MAYBE_THOUSANDS.test(text)) {
    throw refusal(`${quoted(text)} is not a node. Number the nodes 0, 1, 2, …, and start any remark with #.`);
  }
  if (node > HIGHEST_NODE) {
    throw refusal(
      `node ${text} is above ${grouped(HIGHEST_NODE)}. Number the nodes 0, 1, 2, … without gaps.`,
    );
  }
  return node;
}

function parseWeight(text: string, decimalComma: boolean, refusal: (problem: string) => InputError): number {
  const weight = parseNumber(text);
  if (!Number.isFinite(weight) || weight <= 0) {
    throw refusal(`the weight ${quoted(text)} is not a number above 0. Correct it, or remove the link.`);
  }
  if (MAYBE_THOUSANDS.test(text) && text.includes(',') !== decimalComma) {
    const fraction = `${text}0`;
    const whole = text.replace(/[.,]/, '');
    throw refusal(
      `the weight ${quoted(text)} could be ${weight} or ${whole}. Write ${fraction} or ${whole}.`,
    );
  }
  return weight;
}

function parseNumber(text: string): number {
  return isNumber(text) ? Number(text.replace(',', '.')) : Number.NaN;
}

/** Says whether the file counts from 0 or from 1. In a file that declares its size, node 0 may just have no link. */
function firstNode(path: string, links: ListedLink[], declared?: number): number {
  if (declared !== undefined) {
    const has = (node: number): boolean => links.some(({ from, to }) => from === node || to === node);
    return Number(has(declared) && !has(0));
  }
  const lowerEnd = ({ from, to }: Link): number => Math.min(from, to);
  const link = links.reduce((lowest, other) => (lowerEnd(other) < lowerEnd(lowest) ? other : lowest));
  const lowest = lowerEnd(link);
  if (lowest <= 1) return lowest;
  throw lineError(
    path,
    link.line,
    `the lowest node is ${lowest}. Number the nodes from 0 or from 1, without gaps.`,
  );
}

function nodeCount(
  path: string,
  links: ListedLink[],
  first: number,
  declared: EdgeListText['declaredNodes'],
  asked: number | undefined,
): number {
  if (declared) {
    const { count, line } = declared;
    const claim = `the file declares ${counted(count, 'node')}`;
    if (count < 1 || count > HIGHEST_NODE + 1)
      throw lineError(path, line, `${claim}. Correct or remove the line.`);
    if (asked !== undefined && asked !== count) {
      throw lineError(path, line, `${claim}, but the run has ${grouped(asked)}. Make the two agree.`);
    }
  }
  const needed = links.reduce((count, { from, to }) => Math.max(count, from + 1 - first, to + 1 - first), 1);
  const nodes = asked ?? declared?.count ?? needed;
  const beyond = links.find(({ from, to }) => Math.max(from, to) - first >= nodes);
  if (beyond) {
    const problem = `there is no node ${Math.max(beyond.from, beyond.to)} among ${counted(nodes, 'node')} counted from ${first}.`;
    const setting = declared ? `"# nodes ${needed}"` : `--nodes ${needed}`;
    throw lineError(path, beyond.line, `${problem} Correct the link, or use ${setting}.`);
  }
  return nodes;
}

/** Many programs list an undirected link from both ends. */
function withoutRepeats(path: string, links: ListedLink[], directed: boolean): Iterable<Link> {
  const distinct = new Map<number, ListedLink>();
  for (const link of links) {
    const { from, to, line } = link;
    const key = directed || from < to ? from * (HIGHEST_NODE + 1) + to : to * (HIGHEST_NODE + 1) + from;
    const earlier = distinct.get(key) ?? link;
    const name = (['weight', ...SPEEDS] as const).find((own) => earlier[own] !== link[own]);
    if (name) {
      const problem = `the link ${from} ${to} has ${name} ${link[name] ?? 'none'} here and ${earlier[name] ?? 'none'} on line ${earlier.line}.`;
      const fix = earlier.from === from ? 'Keep one.' : 'Keep one, or add the line "# directed".';
      throw lineError(path, line, `${problem} ${fix}`);
    }
    distinct.set(key, earlier);
  }
  return distinct.values();
}
