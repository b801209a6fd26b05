import { nameKey } from '../data/frame.js';
import { csvLine } from '../files/csv.js';
import { probabilitiesOf } from '../model/probabilities.js';
import { chosenClass, type Scores } from '../model/scores.js';
import type { Model, Outputs } from '../prediction/model.js';
import type { KeptColumn } from './kept-columns.js';

/** Turns a model's answers into text as they come, a chunk of rows at a time. */
export interface Printer {
  print(chunk: Outputs, kept: readonly KeptColumn[]): string;
  finish(scores?: Scores): Iterable<string>;
}

/** A header, and a line for each row. With a temperature, the lines have probabilities. */
export function csvPrinter(model: Model, temperature?: number, showsOutputs = false): Printer {
  const { targets, classes, architecture } = model;
  const width = architecture.output.scale.length;
  const chances = classes && temperature ? classes.map((label) => `probability_${label}`) : [];
  const raw = classes && showsOutputs ? classes.slice(-width).map((label) => `output_${label}`) : [];
  let isFirst = true;
  return {
    print({ outputs, keys }, kept): string {
      const key = architecture.input.key as string;
      const copied = keys && !has(kept, key) ? [{ name: key, cells: keys }, ...kept] : kept;
      // A kept column keeps its name, even if it is the target.
      const distinct = (name: string): string => (has(copied, name) ? distinct(`predicted_${name}`) : name);
      const names = [...copied.map(({ name }) => name), ...[...targets, ...chances, ...raw].map(distinct)];
      const header = isFirst ? csvLine(names) : '';
      isFirst = false;
      const lines = model.rowsOf(outputs).map((own, row) => {
        const answers = classes
          ? [
              classes[chosenClass(outputs, row * width, width)],
              ...(chances.length > 0 ? probabilitiesOf(own, temperature) : []),
              ...own.slice(0, raw.length),
            ]
          : own;
        return csvLine(copied.length > 0 ? [...copied.map(({ cells }) => cells[row]), ...answers] : answers);
      });
      return header + lines.join('');
    },
    finish: () => [],
  };
}

function has(columns: readonly KeptColumn[], wanted: string): boolean {
  return columns.some(({ name }) => nameKey(name) === nameKey(wanted));
}

/** One object. Its probabilities and kept columns follow all the predictions, so they are held until then. */
export function jsonPrinter(model: Model, temperature?: number): Printer {
  const itemsOf = (list: readonly unknown[]): string => JSON.stringify(list).slice(1, -1);
  const heldOutputs: Float64Array[] = [];
  const heldColumns = new Map<string, string[]>();
  let isFirst = true;
  return {
    print({ outputs, keys }, kept): string {
      const start = isFirst ? `{${keys ? `"keys":${JSON.stringify(keys)},` : ''}"predictions":[` : ',';
      for (const { name, cells } of kept) {
        if (isFirst) heldColumns.set(name, []);
        heldColumns.get(name)?.push((isFirst ? '' : ',') + itemsOf(cells));
      }
      isFirst = false;
      if (temperature) heldOutputs.push(outputs);
      return start + itemsOf(model.decode(outputs));
    },
    *finish(scores): Iterable<string> {
      for (const [place, outputs] of heldOutputs.entries())
        yield (place === 0 ? '],"probabilities":[' : ',') +
          itemsOf(model.rowsOf(outputs).map((own) => probabilitiesOf(own, temperature)));
      for (const [place, [name, chunks]] of [...heldColumns].entries()) {
        yield `],${place === 0 ? '"kept":{' : ''}${JSON.stringify(name)}:[`;
        yield* chunks;
      }
      yield `]${heldColumns.size > 0 ? '}' : ''}${scores ? `,"scores":${JSON.stringify(scores)}` : ''}}\n`;
    },
  };
}
