// The lines of an ARFF file. Each function is given one trimmed line, and the place that its errors name.

import { InputError } from '../../errors.js';
import { quoted } from '../../text.js';

export interface Attribute {
  readonly name: string;
  readonly type: 'numeric' | 'nominal' | 'string' | 'date';
  /** A nominal attribute's values, in the order of their declaration. */
  readonly values: readonly string[];
}

export type Place = () => string;

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
/** Matches blanks, a mark, a comment, the opening of a quoted word, or a bare word. */
const TOKEN = /\s+|[,{}]|%.*|['"]|[^\s,{}%]+/sy;

/** A word, or one of the marks `,`, `{` and `}`, with the blanks before it. */
interface Token {
  readonly text: string;
  readonly kind: 'mark' | 'bare' | 'quoted';
  readonly blanks: string;
}

function tokensOf(line: string, place: Place): Token[] {
  const tokens: Token[] = [];
  for (let at = 0, blanks = ''; at < line.length && line[at] !== '%'; ) {
    TOKEN.lastIndex = at;
    const [text] = TOKEN.exec(line) as RegExpExecArray;
    at += text.length;
    if (text.trim() === '') {
      blanks = text;
      continue;
    }
    if (text === "'" || text === '"') {
      const start = at;
      while (at < line.length && line[at] !== text) at += line[at] === '\\' ? 2 : 1;
      if (at >= line.length)
        throw new InputError(
          `${place()}: a quote is not closed. Inside a quoted value, write ${text} as \\${text}.`,
        );
      const word = line.slice(start, at++).replace(/\\(.)/gs, (_, next) => ESCAPES[next] ?? next);
      tokens.push({ text: word, kind: 'quoted', blanks });
    } else tokens.push({ text, kind: ',{}'.includes(text) ? 'mark' : 'bare', blanks });
    blanks = '';
  }
  return tokens;
}

const isMark = (token: Token | undefined, mark: string): boolean =>
  token?.kind === 'mark' && token.text === mark;

/** Splits tokens at the commas. */
function listOf(tokens: readonly Token[], place: Place): Token[][] {
  const items: Token[][] = [[]];
  for (const token of tokens) {
    if (token.kind !== 'mark') items[items.length - 1].push(token);
    else if (token.text === ',') items.push([]);
    else
      throw new InputError(
        `${place()} has a stray ${token.text}. Put quotes round any value that holds one.`,
      );
  }
  return items;
}

/** People leave the quotes off values of several words, which the commas still tell apart. */
function phraseOf(words: readonly Token[]): string {
  return words.map(({ text, blanks }, i) => (i > 0 ? blanks + text : text)).join('');
}

/** The tokens between the braces that open and close `tokens`. */
function insideBraces(tokens: readonly Token[], place: Place): Token[] {
  if (isMark(tokens.at(-1), '}')) return tokens.slice(1, -1);
  throw new InputError(`${place()} opens { and does not end with }. Close it on the same line.`);
}

/** Reads a line that begins with `@attribute`. */
export function attributeOf(line: string, place: Place): Attribute {
  const [, name, ...rest] = tokensOf(line, place);
  if (rest.length === 0 || name.kind === 'mark')
    throw new InputError(
      `${place()}: an attribute needs a name and a type, as in @attribute age numeric. Correct it.`,
    );
  if (isMark(rest[0], '{')) {
    const items = listOf(insideBraces(rest, place), place);
    // A list with no commas is parted by blanks.
    const values = items.length > 1 ? items.map(phraseOf) : items[0].map(({ text }) => text);
    return { name: name.text, type: 'nominal', values };
  }
  const type = rest[0].text.toLowerCase();
  // Some files give a range after the type, as in real [0, 1].
  if (/^(numeric|real|integer)(\[|$)/.test(type)) return { name: name.text, type: 'numeric', values: [] };
  if (type === 'string' || type === 'date') return { name: name.text, type, values: [] };
  throw new InputError(
    type === 'relational'
      ? `${place()}: ${quoted(name.text)} is a relational attribute, which is not supported. Flatten it into a row for each instance.`
      : `${place()}: ${quoted(name.text)} has the type ${quoted(rest[0].text)}. ` +
          'Give it numeric, string, date or a list in braces, and put quotes round a name of several words.',
  );
}

/** A dense row's values, or a sparse row's with their indices. `columns` settles whether blanks part the values. */
export function rowOf(line: string, columns: number, place: Place): { values: string[]; indices?: string[] } {
  if (!/['"%{}]/.test(line)) {
    // Nearly every dense row ends here.
    const values = line.split(',');
    if (values.length === columns) return { values };
  }
  const tokens = withoutWeight(tokensOf(line, place), place);
  if (isMark(tokens[0], '{')) {
    const entries = listOf(insideBraces(tokens, place), place).filter((words) => words.length > 0);
    const lone = entries.find((words) => words.length < 2);
    if (lone)
      throw new InputError(
        `${place()}: ${quoted(lone[0].text)} is not an index and a value, such as 7 0.5. Correct it.`,
      );
    return {
      indices: entries.map(([{ text }]) => text),
      values: entries.map((words) => phraseOf(words.slice(1))),
    };
  }
  const items = listOf(tokens, place);
  if (items.length === 1 && columns > 1) return { values: items[0].map(({ text }) => text) };
  // A comma after the last value adds no column.
  while (items.length > columns && items[items.length - 1].length === 0) items.pop();
  return { values: items.map(phraseOf) };
}

/** A row may end in its weight, as `{2}`. */
function withoutWeight(tokens: Token[], place: Place): Token[] {
  const [open, weight, close] = tokens.slice(-3);
  if (tokens.length <= 3 || !isMark(open, '{') || !isMark(close, '}')) return tokens;
  if (Number(weight.text) !== 1) {
    throw new InputError(
      `${place()} has the weight ${quoted(weight.text)}, and rows cannot be weighted. Remove the weights, or use --class-weight.`,
    );
  }
  return tokens.slice(0, isMark(tokens.at(-4), ',') ? -4 : -3);
}
