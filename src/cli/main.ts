#!/usr/bin/env node
import { createRequire } from 'node:module';
import yargs from 'yargs';
import { InputError, messageOf, RunError } from '../errors.js';
import { EXIT } from './exit-status.js';
import { runCommand } from './run.js';

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await yargs(process.argv.slice(2))
    .scriptName('coppice')
    .usage('Train one model across a network of nodes that keep their data.\n\nUsage: $0 <command> [options]')
    .command(runCommand)
    .demandCommand(1, 'Name a command')
    .strict()
    .locale('en')
    .parserConfiguration({ 'duplicate-arguments-array': false, 'dot-notation': false, 'strip-dashed': true })
    .version(createRequire(import.meta.url)('#package').version)
    .wrap(Math.min(110, process.stdout.columns || 110))
    .fail((message, error) => {
      throw message ? new InputError(`${message.replace(/\s+/g, ' ')}. See coppice --help.`) : error;
    })
    .parseAsync();
} catch (error) {
  const interrupted = error instanceof Error && error.name === 'AbortError';
  if (!(interrupted || error instanceof InputError || error instanceof RunError)) throw error;
  const message = interrupted
    ? 'Interrupted before the nodes had a model, so nothing was saved.'
    : messageOf(error);
  process.stderr.write(`coppice: ${message}\n`);
  process.exitCode = interrupted
    ? EXIT.interrupted
    : error instanceof InputError
      ? EXIT.badInput
      : EXIT.failed;
}
