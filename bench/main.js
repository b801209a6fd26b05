// npm run bench [suite…]. docs/performance.md gives the method.
import { cpus } from 'node:os';
import { usableCores } from '../dist/src/cores.js';
import { wholeCommand } from './command.js';
import { dfog } from './dfog.js';
import { gradient } from './gradient.js';
import { hosts } from './hosts.js';
import { csvGrowth, largeCsv } from './large-csv.js';
import { memory } from './memory.js';
import { mnistFull, mnistFullDefaults } from './mnist-full.js';
import { network } from './network.js';
import { numpyVersion } from './numpy.js';
import { masks, noise } from './privacy.js';
import { reports } from './reports.js';
import { rounds } from './rounds.js';
import { scale, timingCost } from './scale.js';
import { setUp } from './set-up.js';
import { stopping } from './stopping.js';
import { updates } from './updates.js';

const SUITES = {
  rounds,
  gradient,
  timing: timingCost,
  command: wholeCommand,
  'set-up': setUp,
  scale,
  csv: largeCsv,
  'csv-growth': csvGrowth,
  memory,
  dfog,
  updates,
  stopping,
  reports,
  hosts,
  network,
  masks,
  noise,
  'mnist-full': mnistFull,
  'mnist-defaults': mnistFullDefaults,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
const unknown = chosen.find((name) => !(name in SUITES));
if (unknown) throw new Error(`There is no suite ${unknown}. Choose from ${Object.keys(SUITES).join(', ')}.`);

console.log(`${cpus()[0].model}, ${usableCores()} cores, Node ${process.version}, NumPy ${numpyVersion()}`);
for (const name of chosen) await SUITES[name]();
