import { InputError } from '../errors.js';
import type { Hooks } from '../options/hooks.js';
import { listOf, text } from '../options/kinds.js';
import { DATA_OPTIONS, ONLINE_OPTIONS, OPTION_GROUPS, ownDataOptions } from '../options/options.js';
import type { RunPlan } from '../plan/run-plan.js';
import { planTraining } from '../plan/train.js';
import type { Command } from './command.js';
import { type Arguments, pick, readConfig } from './flags.js';
import { CONFIG_OPTION, OUTPUT_OPTIONS, present } from './training-command.js';

export const TRAIN_SHAPE = {
  ...ownDataOptions.shape,
  ...OUTPUT_OPTIONS,
  files: listOf(text('', 'a file'), ''),
};

export function planFiles(args: Arguments, hooks: Hooks): Promise<RunPlan> {
  if (!args.files) throw new InputError('Name a file to train on. See coppice train --help.');
  return planTraining(args.files as string[], { ...pick(args, ownDataOptions.shape), ...hooks });
}

export const trainCommand: Command = {
  name: 'train',
  describe: 'Train on your own data',
  positionals: {
    '[files..]':
      'CSV, TSV, Parquet, .xlsx, ARFF, LIBSVM, IDX or .npy, gzipped or not. One is split across --nodes; several are a node each',
  },
  flags: {
    Data: DATA_OPTIONS,
    ...OPTION_GROUPS,
    Online: ONLINE_OPTIONS,
    'In and out': { ...CONFIG_OPTION, ...OUTPUT_OPTIONS },
  },
  examples: [
    ['homes.csv --target price --out run', 'Split one file across 10 nodes'],
    ['north.csv south.csv --target y --solver admm', 'Two nodes, which share only their weights'],
    ['bank.csv shop.csv --target y --key id --solver dfog', 'Two agents with different columns'],
    ['prices.csv --target y --online --window 2000', 'Follow a drift, with the newest rows'],
    ['- --target y --solver dfog --out run', 'Learn standard input as it arrives'],
  ],
  execute(flags) {
    const args = { ...readConfig(flags.config, TRAIN_SHAPE), ...pick(flags, TRAIN_SHAPE) };
    return present(args, (hooks) => planFiles(args, hooks));
  },
};
