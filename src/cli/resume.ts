import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import {
  hasGrown,
  planResumed,
  REJOIN_OPTIONS,
  RESUME_OPTIONS,
  refuseRejoining,
  resumeHost,
} from '../api/resume.js';
import { isSameFile, RESULT_FILE } from '../files/output-files.js';
import { readCheckpoint } from '../formats/checkpoint-file.js';
import { readResult } from '../formats/result-file.js';
import { parseOptions, text } from '../options/kinds.js';
import type { Result } from '../results/result.js';
import type { Command } from './command.js';
import { pick } from './flags.js';
import { createLogger } from './logger.js';
import { OUTPUT_OPTIONS, present, presentRun, printResult } from './training-command.js';

const IN_AND_OUT = {
  ...OUTPUT_OPTIONS,
  out: text('Go on in this folder, and leave the first as it is', 'a folder'),
};

export const resumeCommand: Command = {
  name: 'resume',
  describe: 'Go on with a run from its checkpoint',
  positionals: {
    '<run>': 'The --out folder of a run that had --checkpoint',
    '[data]': 'Where a stream goes on: a file, or - for standard input',
  },
  flags: { Solver: RESUME_OPTIONS, 'For a host': REJOIN_OPTIONS, 'In and out': IN_AND_OUT },
  examples: [
    ['run', 'Go on after Ctrl-C or a crash'],
    ['run --rounds 50000 --workers 4', 'Give a run more rounds, on more workers'],
    ['run today.csv', 'Go on with a stream, from its next rows'],
    ['run --nats hub', 'Have a host join its run again'],
  ],
  async execute(flags) {
    const folder = flags.run as string;
    const data = flags.data as string | undefined;
    const given = parseOptions(z.object(RESUME_OPTIONS), pick(flags, RESUME_OPTIONS));
    const {
      out = folder,
      json = false,
      logLevel = 'info',
    } = parseOptions(z.object(IN_AND_OUT), pick(flags, IN_AND_OUT));
    const checkpoint = await readCheckpoint(folder);
    const isInPlace = isSameFile(out, folder);
    const args = { checkpoint: true, ...pick(flags, IN_AND_OUT), out, ...(isInPlace && { force: true }) };
    const rejoining = pick(flags, REJOIN_OPTIONS);
    // Even a host whose run has ended joins again, since another may have been killed before it had the result.
    if (checkpoint.host && !flags.dryRun)
      return presentRun(args, (hooks) => resumeHost(checkpoint, { ...given, data }, rejoining, hooks));
    if (!checkpoint.host) refuseRejoining(checkpoint, rejoining);
    const ended =
      isInPlace &&
      !checkpoint.host &&
      !checkpoint.isPending &&
      data === undefined &&
      finalResult(folder, given.rounds ?? checkpoint.settings.rounds);
    if (ended && !(await hasGrown(checkpoint))) {
      createLogger(logLevel, json).info(`The run in ${folder} has already ended.`);
      printResult(ended, json, folder);
      return;
    }
    await present(args, async (hooks) => planResumed(checkpoint, { ...given, data }, hooks));
  },
};

/** The saved result, unless the run was interrupted, or stopped at a limit that has since changed. */
function finalResult(folder: string, rounds?: number): Result | undefined {
  if (!existsSync(join(folder, RESULT_FILE))) return undefined;
  const result = readResult(folder);
  const mayGoOn =
    result.status === 'interrupted' || (result.rounds === result.settings.rounds && result.rounds !== rounds);
  return mayGoOn ? undefined : result;
}
