import { expect, test } from 'vitest';
import { pick, readConfig } from '../../src/cli/flags.js';
import { parseCommand } from '../../src/cli/parser.js';
import { predictCommand } from '../../src/cli/predict.js';
import { TRAIN_SHAPE, trainCommand } from '../../src/cli/train.js';
import { STANDARD_INPUT } from '../../src/files/standard-input.js';
import { descriptions, flagOf } from '../../src/options/kinds.js';
import { scratchFile } from '../support/files.js';

const parsed = (line) => pick(parseCommand(trainCommand, line.split(' ')), TRAIN_SHAPE);
const configured = (options) => readConfig(scratchFile('config.json', JSON.stringify(options)), TRAIN_SHAPE);

test.each([
  ['yes', true],
  ['True', true],
  [1, true],
  ['NO', false],
  ['false', false],
  [0, false],
])('every switch takes %j as %s, on the command line and in a config file', (word, meaning) => {
  const switches = Object.keys(TRAIN_SHAPE).filter((key) => descriptions.get(TRAIN_SHAPE[key]).isSwitch);
  const all = (value) => Object.fromEntries(switches.map((key) => [key, value]));
  expect(switches).toContain('dryRun');
  expect(parsed(switches.map((key) => `--${flagOf(key)}=${word}`).join(' '))).toEqual(all(meaning));
  expect(configured(all(word))).toEqual(all(meaning));
});

test.each([
  ['a --seed 2 -- b --c -', { files: ['a', 'b', './--c', STANDARD_INPUT], seed: '2' }],
  ['--checkpoint -- a', { files: ['a'], checkpoint: '' }],
  ['--header -- false', { files: ['false'], header: true }],
  ['--header false --no-dry-run', { header: false, dryRun: false }],
  ['--test-fraction 0.1 --testFraction=0.3', { testFraction: '0.3' }],
  ['--ignore a --ignore b=c --missing -999', { ignore: 'a,b=c', missing: '-999' }],
])('%s is read whole', (line, wanted) => {
  expect(parsed(line)).toEqual(wanted);
});

test('arguments that a command needs may all follow --', () => {
  expect(parseCommand(predictCommand, ['--', 'run', 'a'])).toMatchObject({ model: 'run', files: ['a'] });
});

test.each([
  ['--header=maybe', '--header "maybe" is not true or false'],
  ['--dry-run=', '--dry-run "" is not true or false'],
  ['--test-fractoin 1', 'no flag "--test-fractoin"'],
  ['--no-target', 'no flag "--no-target"'],
  ['--test-fraction -- a', '--test-fraction needs a value'],
])('%s is refused with its flag named', (line, message) => {
  expect(() => parsed(line)).toThrow(message);
});

test('a fault in a config file names flags too', () => {
  expect(() => configured({ test_fraction: 1 })).toThrow(/"test_fraction" is not an option.* test-fraction,/);
  expect(() => configured({ header: 2 })).toThrow('--header 2 is not true or false');
});
