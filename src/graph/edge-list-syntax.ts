import { InputError } from '../errors.js';
import { counted, quoted } from '../text.js';

/** A line of an edge list, cut into fields that are still text. */
export interface Row {
  readonly line: number;
  readonly fields: string[];
  /** Empty cells before the first field, as where a spreadsheet's table starts in column B. */
  readonly indent: number;
  readonly arrow: boolean;
  /** The cells after the nodes that have a unit, such as `20ms`. They are not among the fields. */
  readonly speeds: string[];
}

export interface EdgeListText {
  /** There is a row for each link, with two or three fields. */
  readonly rows: Row[];
  readonly directed: boolean;
  /** This comes from a line such as `# nodes 5`. */
  readonly declaredNodes?: { readonly count: number; readonly line: number };
}

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
/** Neither `50 %` nor a spreadsheet's `#DIV/0!` holds a comment: dropping it would change the link. */
const COMMENT = /^[\s,;"']*%.*|\s%\s*\p{L}.*|["']?#(?!N\/A|DIV\/0!|[A-Z]+[!?]).*/u;
/** What a slip of the finger or a failed calculation leaves in place of a node. */
const SPOILT_NUMBER = /^(.{1,2}|nan|-?inf(inity)?|n\/a|null|#.*)$/i;
const DIRECTED = /^[\s,;"'#%]*directed( graph\b.*|[\s,;"']*)$/i;
const NODES = /^[\s,;"']*[#%]\s*nodes:?\s+(\d+)[\s,;"']*$/i;
const ARROW = /^([^\s,;]+?)[\s,;]*(?:->|→)[\s,;]*(.*)$/;
/** What follows the first field says how the line is separated. */
const SEPARATOR = /^[\s,;]*(?:"[^"]*"|[^\s,;]+)\s*([,;])/;
/** NetworkX writes a link's attributes as a Python dict: `0 1 {'weight': 0.5}`. */
const ATTRIBUTES = /^([^#%{]*?)"?\{(.*)\}"?/;
const WEIGHT_ATTRIBUTE = /['"]weight['"]+\s*:\s*(?:np\.\w+\()?([^,)]*)/i;
const SPEED_ATTRIBUTE = /['"](?:latency|bandwidth)['"]+\s*:\s*['"]+([^'"]*)/gi;
/** A number with a unit, and perhaps a name before it: `20ms`, `10 Mbit` or `latency=20ms`. */
const WITH_UNIT = /^(?:(?:latency|bandwidth)=)?([\d.,]+(?:e[+-]?\d+)?\s*(?!e[+-]?\d*$)\p{L}[\p{L}/]*)$/iu;
const LONE_UNIT = /(\d) +([nuµμm]?s|min|[kmgt]?(?:bit(?:s?\/s)?|bps|b\/s))(?![\p{L}\d])/giu;
const SPEED_NAME = /^(latency|delay|bandwidth)/i;
const COLUMN_NAMES = [/^(from|source|src|i)$/i, /^(to|target|dst|j)$/i, /^(weight|w)$/i];
const LINK_FORM =
  'Write a link as "i j" or "i j weight", with any latency and bandwidth after it, as in "0 1 20ms 10Mbit", and start any other line with #.';

export function lineError(path: string, line: number, problem: string): InputError {
  return new InputError(`${path}, line ${line}: ${problem}`);
}

/** Whether the text is a decimal number, with a point or a comma. */
export function isNumber(text: string | undefined): boolean {
  return text !== undefined && NUMBER.test(text);
}

/** Finds the links among an edge list's lines, and what its comments declare. */
export function scanEdgeList(path: string, lines: string[]): EdgeListText {
  const rows: Row[] = [];
  let header: Row | undefined;
  let directed = false;
  let declaredNodes: EdgeListText['declaredNodes'];
  for (const [index, text] of lines.entries()) {
    const line = index + 1;
    const nodes = NODES.exec(text);
    if (nodes) {
      declaredNodes = { count: Number(nodes[1]), line };
    } else if (DIRECTED.test(text)) {
      directed = true;
    } else {
      const row = splitRow(
        withPlainAttributes(text).replace(COMMENT, '').replace(LONE_UNIT, '$1$2').trim(),
        line,
      );
      if (row.fields.length === 0) continue;
      if (rows.length === 0 && !looksLikeLink(row.fields)) header = row;
      else rows.push(row);
    }
  }
  if (header) checkUnits(path, header, rows);
  for (const row of rows) checkShape(path, row, rows[0], lines[row.line - 1]);
  if (header && rows.length > 0) checkHeader(path, header, rows[0]);
  return { rows, directed: directed || usesArrows(path, rows), declaredNodes };
}

function withPlainAttributes(text: string): string {
  return text.replace(ATTRIBUTES, (_, ends: string, attributes: string) => {
    const speeds = Array.from(attributes.matchAll(SPEED_ATTRIBUTE), ([, value]) => value);
    const separator = /([,;])\s*$/.exec(ends)?.[1] ?? ' ';
    return ends + [WEIGHT_ATTRIBUTE.exec(attributes)?.[1] ?? '', ...speeds].join(separator);
  });
}

function splitRow(text: string, line: number): Row {
  const arrow = ARROW.exec(text);
  const cells = (arrow ? [arrow[1], ...splitCells(arrow[2])] : splitCells(text)).map(unquoted);
  const indent = cells.findIndex((cell) => cell !== '');
  const speeds = cells.slice(indent + 2).flatMap((cell) => WITH_UNIT.exec(cell)?.[1] ?? []);
  const rest =
    speeds.length > 0 ? cells.filter((cell, i) => i < indent + 2 || (cell && !WITH_UNIT.test(cell))) : cells;
  const fields = rest.slice(indent, rest.findLastIndex((cell) => cell !== '') + 1);
  return { line, fields, indent, speeds, arrow: arrow !== null };
}

function splitCells(text: string): string[] {
  if (/^[\s,;]*$/.test(text)) return [];
  const separator = SEPARATOR.exec(text)?.[1];
  if (separator === ';') return text.split(';');
  // A comma inside quotes is a decimal comma.
  if (separator === ',') return text.split(/,(?=(?:[^"]*"[^"]*")*[^"]*$)/);
  return text.replace(/[,;]+$/, '').split(/\s+/);
}

function unquoted(cell: string): string {
  return cell
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .trim();
}

/** The test is generous, so that a mistyped first link such as `O 1` is reported and not skipped as a title. */
function looksLikeLink(fields: string[]): boolean {
  const [from, to, weight] = fields;
  if (isNumber(from)) return isNumber(to) || fields.length <= 3;
  return fields.length <= 3 && isNumber(to) && (SPOILT_NUMBER.test(from) || isNumber(weight));
}

function checkShape(path: string, { line, fields, indent }: Row, first: Row, text: string): void {
  if (fields.length < 2 || fields.length > 3) {
    throw lineError(
      path,
      line,
      `${quoted(text.trim())} has ${counted(fields.length, 'field')}. ${LINK_FORM}`,
    );
  }
  if (indent !== first.indent) {
    const problem = `${quoted(text.trim())} starts in another column than line ${first.line}.`;
    throw lineError(path, line, `${problem} Give every link both its nodes, in the same columns.`);
  }
}

/** A latency that has no unit would read as a weight. */
function checkUnits(path: string, { fields }: Row, rows: readonly Row[]): void {
  const named = fields.slice(2).find((name) => SPEED_NAME.test(name));
  const others = fields.filter((name) => !SPEED_NAME.test(name)).length;
  const bare = named && isNumber(rows[0]?.fields[0]) && rows.find((row) => row.fields.length > others);
  if (bare)
    throw lineError(
      path,
      bare.line,
      `the column ${quoted(named)} needs a unit in each cell, as in 20ms or 10Mbit.`,
    );
}

/** Columns in another order, or a column of row numbers, would read as a different graph. */
function checkHeader(path: string, { line, fields, indent }: Row, first: Row): void {
  if (indent + fields.length !== first.indent + first.fields.length) return;
  const misplaced = fields.find((name, place) => {
    const expected = COLUMN_NAMES.findIndex((names) => names.test(name));
    return expected >= 0 && indent + place !== first.indent + expected;
  });
  if (misplaced) {
    const fix = 'Keep only the columns from, to and weight, in that order.';
    throw lineError(path, line, `the column ${quoted(misplaced)} is out of place. ${fix}`);
  }
}

function usesArrows(path: string, rows: Row[]): boolean {
  const odd = rows.find((row) => row.arrow !== rows[0].arrow);
  if (odd) {
    const fix = 'Use -> in every link or in none.';
    throw lineError(path, odd.line, `only one of this link and line ${rows[0].line} has an arrow. ${fix}`);
  }
  return rows.length > 0 && rows[0].arrow;
}
