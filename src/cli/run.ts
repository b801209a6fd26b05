import { InputError } from '../errors.js';
import { EXPERIMENTS, type ExperimentName } from '../experiments/experiments.js';
import { runExperiment } from '../training/experiment.js';
import { text } from '../training/option-kinds.js';
import { EXPERIMENT_OPTIONS, experimentOptions, OPTION_GROUPS } from '../training/options.js';
import type { Command } from './command.js';
import { addFlags, pick, readConfig } from './flags.js';
import { CONFIG_OPTION, OUTPUT_OPTIONS, present } from './training-command.js';

const SHAPE = { ...experimentOptions.shape, ...OUTPUT_OPTIONS, experiment: text('', "an experiment's name") };

export const runCommand: Command = {
  name: 'run',
  positionals: '[experiment]',
  describe: `Run a named experiment: ${Object.keys(EXPERIMENTS).join(', ')}`,
  declare: (parser) =>
    addFlags(parser, {
      ...OPTION_GROUPS,
      'In and out': { ...EXPERIMENT_OPTIONS, ...CONFIG_OPTION, ...OUTPUT_OPTIONS },
    })
      .positional('experiment', {
        type: 'string',
        describe: Object.entries(EXPERIMENTS)
          .map(([name, { title }]) => `${name}: ${title}`)
          .join('\n'),
      })
      .example('$0 mnist --nodes 100', "The DC-ELM paper's larger network")
      .example('$0 sinc --c 2^2 --gamma 1/1.9', "The paper's diverging case"),
  execute: async (flags) => {
    const args = { ...readConfig(flags.config, SHAPE), ...pick(flags, SHAPE) };
    if (args.experiment === undefined) {
      throw new InputError(`Name an experiment: ${Object.keys(EXPERIMENTS).join(', ')}.`);
    }
    const options = pick(args, experimentOptions.shape);
    await present(args, (hooks) =>
      runExperiment(args.experiment as ExperimentName, { ...options, ...hooks }),
    );
  },
};
