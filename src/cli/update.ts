import { planUpdate, UPDATE_OPTIONS, updateOptions } from '../api/update.js';
import { InputError } from '../errors.js';
import { isSameFile } from '../files/output-files.js';
import { parseOptions } from '../options/kinds.js';
import type { Command } from './command.js';
import { pick } from './flags.js';
import { OUTPUT_OPTIONS, present } from './training-command.js';

export const updateCommand: Command = {
  name: 'update',
  describe: "Add or remove a saved run's rows or sites, and converge again",
  positionals: { '<run>': 'The --out folder of a run that had --checkpoint' },
  flags: { ...UPDATE_OPTIONS, 'In and out': OUTPUT_OPTIONS },
  examples: [
    ['run --node 3 --add new.csv --out run2', 'Node 3 gains rows'],
    ['run --remove withdrawn.csv --out run2', 'Rows leave whichever nodes hold them'],
    ['run --drop-node 2 --out run2', 'A site leaves, and none of its rows is kept'],
    ['run --add-node york.csv --out run2', 'A site joins'],
  ],
  async execute(flags) {
    const folder = flags.run as string;
    if (typeof flags.out !== 'string' || isSameFile(flags.out, folder))
      throw new InputError('An update is a new run. Give it a folder of its own with --out.');
    const options = parseOptions(updateOptions, pick(flags, updateOptions.shape));
    const { add, remove, addNode, topology } = options;
    await present(
      { checkpoint: true, ...pick(flags, OUTPUT_OPTIONS), add, remove, addNode, topology },
      (hooks) => planUpdate(folder, options, hooks),
    );
  },
};
