import { csvLine } from '../files/csv.js';
import { probabilitiesOf } from '../model/probabilities.js';
import { chosenClass, type Scores } from '../model/scores.js';
import type { Model, Outputs } from '../prediction/model.js';

/** Prints a model's answers as they come, a chunk of rows at a time. */
export interface Printer {
  print(chunk: Outputs): Promise<void>;
  finish(scores?: Scores): Promise<void>;
}

/** Waits for the reader, so that the text does not pile up in memory. */
async function write(text: string): Promise<void> {
  if (!process.stdout.destroyed) await new Promise((written) => process.stdout.write(text, written));
}

/** A header, and a line for each row. With a temperature, the lines have probabilities. */
export function csvPrinter(model: Model, temperature?: number, showsOutputs = false): Printer {
  const { targets, classes, architecture } = model;
  const width = architecture.output.scale.length;
  const chances = classes && temperature ? classes.map((label) => `probability_${label}`) : [];
  const raw = classes && showsOutputs ? classes.slice(-width).map((label) => `output_${label}`) : [];
  let isFirst = true;
  return {
    async print({ outputs, keys }): Promise<void> {
      const keyName = keys ? [architecture.input.key as string] : [];
      const header = isFirst ? csvLine([...keyName, ...targets, ...chances, ...raw]) : '';
      isFirst = false;
      const lines = model
        .rowsOf(outputs)
        .map((own, row) =>
          csvLine(
            classes
              ? [
                  ...(keys ? [keys[row]] : []),
                  classes[chosenClass(outputs, row * width, width)],
                  ...(chances.length > 0 ? probabilitiesOf(own, temperature) : []),
                  ...own.slice(0, raw.length),
                ]
              : own,
          ),
        );
      await write(header + lines.join(''));
    },
    finish: async () => {},
  };
}

/** One object. Its probabilities follow all the predictions, so the outputs that give them are kept until then. */
export function jsonPrinter(model: Model, temperature?: number): Printer {
  const itemsOf = (list: readonly unknown[]): string => JSON.stringify(list).slice(1, -1);
  const kept: Float64Array[] = [];
  let isFirst = true;
  return {
    async print({ outputs, keys }): Promise<void> {
      const start = isFirst ? `{${keys ? `"keys":${JSON.stringify(keys)},` : ''}"predictions":[` : ',';
      isFirst = false;
      if (temperature) kept.push(outputs);
      await write(start + itemsOf(model.decode(outputs)));
    },
    async finish(scores): Promise<void> {
      for (const [place, outputs] of kept.entries())
        await write(
          (place === 0 ? '],"probabilities":[' : ',') +
            itemsOf(model.rowsOf(outputs).map((own) => probabilitiesOf(own, temperature))),
        );
      await write(`]${scores ? `,"scores":${JSON.stringify(scores)}` : ''}}\n`);
    },
  };
}
