import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { finish, MAIN } from './command.js';
import { scratchFolder } from './files.js';

export const GUIDE = readFileSync(new URL('../../docs/research.md', import.meta.url), 'utf8');

const blocksOf = (language) =>
  [...GUIDE.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)\\n\`\`\``, 'gms'))].map((match) => match[1]);

export const GUIDE_COMMANDS = blocksOf('sh');

/** Saves the guide's files in a folder. Returns that, and a function that runs a command there for its JSON. */
export function followGuide() {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'problem.json'), blocksOf('json')[0]);
  writeFileSync(join(cwd, 'momentum.mjs'), blocksOf('js')[0]);
  async function run(command) {
    const words = [MAIN, ...command.split(' ').slice(1), '--json'];
    const env = { ...process.env, COPPICE_MIRROR: 'http://127.0.0.1:1' };
    const { stdout, stderr, status } = await finish(spawn(process.execPath, words, { cwd, env }));
    expect(status, stderr).toBe(0);
    return JSON.parse(stdout);
  }
  return { cwd, run };
}
