import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('a plain Node process accepts the bytecode that the build saved', () => {
  const program = `import { compiled } from './dist/src/cli/compiled.js';
    console.log(compiled('dist/bundles/command.cjs').cachedDataRejected);`;
  const options = { encoding: 'utf8', env: {} };
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', program], options)).toBe('false\n');
});
