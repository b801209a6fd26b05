// Hosts that keep their folders, so that they can be killed and started again.
import { onTestFinished } from 'vitest';
import { host } from '../../src/index.js';
import { flagOf } from '../../src/options/kinds.js';
import { Random } from '../../src/random.js';
import { finish, start } from './command.js';
import { scratchFolder } from './files.js';
import { labelledRows } from './optimum.js';
import { csvFile } from './tables.js';

const flagsOf = (options) => Object.entries(options).map(([key, value]) => `--${flagOf(key)}=${value}`);

/** A command in a process of its own, which ends with the test. */
function spawned(words) {
  const child = start([...words, '--json']);
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = finish(child).then((end) => ({ ...end, result: end.stdout && JSON.parse(end.stdout) }));
  return { child, ended };
}

/** Each site has `nodes` files, whose sizes all differ. */
export function sitesOn(server, of, options, nodes = 2) {
  const random = new Random(1, 'sites');
  return Array.from({ length: of }, (_, index) => {
    const tables = Array.from({ length: nodes }, (_, node) => labelledRows(12 + 3 * index + node, random));
    return siteOn(
      server,
      { index, of, ...options },
      tables.map((rows) => csvFile(rows)),
      tables.flat(),
    );
  });
}

/** Two sites, each with two columns of the same rows. */
export function columnSitesOn(server, options) {
  const rows = labelledRows(140, new Random(1, 'columns'));
  return [
    ['a', 'b'],
    ['c', 'd'],
  ].map((names, index) =>
    siteOn(
      server,
      { index, of: 2, ...options },
      names.map((name) => csvFile(rows, [name, 'y'])),
    ),
  );
}

function siteOn(server, own, files, rows = []) {
  const options = { nats: server.url, name: 'run', target: 'y', testFraction: 0, wait: 120, ...own };
  const folder = scratchFolder();
  const log = [];
  return {
    ...{ files, rows, folder, log },
    /** In a process, which can be killed. */
    spawn: (more = {}) => spawned(['host', ...files, ...flagsOf({ ...options, out: folder, ...more })]),
    resume: (more = {}) => spawned(['resume', folder, ...flagsOf({ nats: server.url, ...more })]),
    /** In this process. No host can get past this one while `onStep` runs, which is at each log line and each pause. */
    run(onStep = () => {}, more = {}) {
      const say = (line) => {
        log.push(line);
        onStep({ line });
      };
      return host(files, {
        ...options,
        ...more,
        logger: { debug: say, info: say, warn: say },
        onProgress: onStep,
      });
    },
  };
}

/** Holds up this thread, and so the hosts on it. Their heartbeats go on. */
export function holdUp(milliseconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
