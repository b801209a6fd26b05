import { writeFileSync } from 'node:fs';
import { InputError } from '../errors.js';
import { causeOf, codeOf } from '../files/failures.js';
import type { Command } from './command.js';

export const keygenCommand: Command = {
  name: 'keygen',
  describe: "Make a host's lasting key, and print the pin by which other hosts know it",
  positionals: { '<file>': 'Where to keep the private key, for host --identity' },
  flags: {},
  examples: [['north.key >> pins.txt', 'Keep north.key secret, and give the line to the other sites']],
  async execute(flags) {
    const path = flags.file as string;
    const { newIdentity } = await import('../hosts/identity.js');
    const { pem, pin } = newIdentity();
    try {
      writeFileSync(path, pem, { flag: 'wx', mode: 0o600 });
    } catch (error) {
      throw new InputError(
        codeOf(error) === 'EEXIST'
          ? `${path} is there already, and a key is never replaced. Choose another name.`
          : `Cannot write ${path}: ${causeOf(error)}.`,
      );
    }
    process.stdout.write(`${pin}\n`);
  },
};
