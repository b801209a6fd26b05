import { InputError } from '../errors.js';
import type { Hooks } from '../options/hooks.js';
import { text } from '../options/kinds.js';
import { EXPERIMENT_OPTIONS, experimentOptions, OPTION_GROUPS } from '../options/options.js';
import { ALL_EXPERIMENTS, experimentNamed, planExperiment } from '../plan/experiment.js';
import type { RunPlan } from '../plan/run-plan.js';
import type { Command } from './command.js';
import { type Arguments, pick, readConfig } from './flags.js';
import { CONFIG_OPTION, OUTPUT_OPTIONS, present } from './training-command.js';

export const RUN_SHAPE = {
  ...experimentOptions.shape,
  ...OUTPUT_OPTIONS,
  experiment: text('', "an experiment's name"),
};

export function planNamedRun(args: Arguments, hooks: Hooks): Promise<RunPlan> {
  const name = args.experiment as string | undefined;
  if (name === undefined)
    throw new InputError(`Name an experiment: ${Object.keys(ALL_EXPERIMENTS).join(', ')}.`);
  return planExperiment(name, experimentNamed(name), { ...pick(args, experimentOptions.shape), ...hooks });
}

export const runCommand: Command = {
  name: 'run',
  describe: `Run a named experiment: ${Object.keys(ALL_EXPERIMENTS).join(', ')}`,
  positionals: {
    '[experiment]': Object.entries(ALL_EXPERIMENTS)
      .map(([name, { title }]) => `${name}: ${title}`)
      .join('\n'),
  },
  suggestions: Object.keys(ALL_EXPERIMENTS),
  flags: { ...OPTION_GROUPS, 'In and out': { ...EXPERIMENT_OPTIONS, ...CONFIG_OPTION, ...OUTPUT_OPTIONS } },
  examples: [
    ['mnist --nodes 100', "The DC-ELM paper's larger network"],
    ['sinc --c 2^2 --gamma 1/1.9', "The paper's diverging case"],
    ['mnist --solver admm --fail 20%@100', 'A fifth of the nodes fail'],
    ['a9a --topology ring --steps 20', 'DFOG on six agents'],
  ],
  execute(flags) {
    const args = { ...readConfig(flags.config, RUN_SHAPE), ...pick(flags, RUN_SHAPE) };
    return present(args, (hooks) => planNamedRun(args, hooks));
  },
};
