import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { trainCommand } from '../../src/cli/train.js';
import { flagOf } from '../../src/options/kinds.js';
import { OPTION_GROUPS } from '../../src/options/options.js';
import { coppice, MAIN } from '../support/command.js';
import { found } from '../support/found.js';

const commands = [...(await coppice('--help')).stdout.matchAll(/^ {2}coppice (\w+)/gm)].map(
  (match) => match[1],
);

test.each(found(new Set(commands), 'commands in the help'))(
  '%s --help has an example, whose flags it knows',
  async (name) => {
    const [help, examples] = (await coppice(`${name} --help`)).stdout.split('Examples:');
    expect(examples).toContain(`coppice ${name}`);
    for (const [flag] of examples.matchAll(/--[a-z-]+/g)) expect(help).toContain(flag);
  },
);

const described = (help) => [...help.matchAll(/^ +--?([a-z-]+) {2,}\S/gm)].map((match) => match[1]);

test('a long help describes the common flags first, and only names the rest', async () => {
  const [{ stdout: short }, { stdout: all }] = await Promise.all([
    coppice('train --help'),
    coppice('train --help all'),
  ]);
  const flags = Object.values(trainCommand.flags).flatMap(Object.keys).map(flagOf);
  expect(described(short)[0]).toBe('target');
  expect(short.split('\n').length).toBeLessThan(60);
  expect(described(all)).toEqual([...flags, 'help', 'version']);
  const named = short.split('Examples:')[0].match(/(?<= --?)[a-z][a-z-]*/g);
  expect(named).toEqual(expect.arrayContaining(flags));
});

test.each(['train --help faults', 'run sinc --help=Faults'])('%s describes one group', async (line) => {
  expect(described((await coppice(line)).stdout)).toEqual([
    ...Object.keys(OPTION_GROUPS.Faults).map(flagOf),
    'help',
    'version',
  ]);
});

test.each([
  ['train --help f', 'faults'],
  ['re', 'resume report reproduce'],
  ['run mn', 'mnist mnist-full'],
  ['train a.csv --te', '--test --test-fraction --text'],
  ['run sinc --topology s', 'star small-world'],
  ['compare sinc --solver admm,pushs', 'admm,pushsum'],
  ['run sinc --kernels a', 'auto avx512 avx2'],
  ['train --out r', ''],
])('bash completes "coppice %s" with "%s"', (line, offered) => {
  const script = `
    coppice() { "${process.execPath}" "${MAIN}" "$@"; }
    source <(SHELL=bash coppice completion)
    COMP_WORDS=(coppice ${line}) COMP_CWORD=${line.split(' ').length}
    _coppice_yargs_completions
    echo "\${COMPREPLY[@]}"`;
  expect(execFileSync('bash', ['-c', script], { encoding: 'utf8' }).trim().split(' ').sort()).toEqual(
    offered.split(' ').sort(),
  );
});
