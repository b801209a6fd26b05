import { join } from 'node:path';
import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { jsonText } from '../files/json.js';
import { isCoppiceFile, PROFILE_FILE, RESULT_FILE, TRACE_FILE } from '../files/output-files.js';
import { OutputFolder } from '../files/output-folder.js';
import { parseOptions, text, toggle } from '../options/kinds.js';
import { traceJson } from '../report/trace.js';
import { phaseShares } from '../results/profile.js';
import { type MergedProfile, mergeHosts } from '../studies/profile/merge.js';
import { duration, grouped, percent } from '../text.js';
import type { Command } from './command.js';
import { pick } from './flags.js';
import { alignedTable } from './summary.js';

const OPTIONS = {
  out: text('Folder to save the merged trace.json and profile.json in', 'a folder'),
  force: toggle('Replace those already in that folder'),
  json: toggle('Print the profile as JSON'),
};

export const profileCommand: Command = {
  name: 'profile',
  describe: "Merge the traces and profiles of a run's hosts",
  positionals: { '<runs..>': 'The --out folder of each host' },
  flags: { 'In and out': OPTIONS },
  examples: [['north south east --out all', 'Show who waits for whom, and write all/trace.json']],
  async execute(flags) {
    const { out, force, json } = parseOptions(z.object(OPTIONS), pick(flags, OPTIONS));
    const runs = flags.runs as string[];
    const { profile, trace } = await mergeHosts(runs);
    if (out) {
      if (isCoppiceFile(out, RESULT_FILE))
        throw new InputError(`${out} holds a run, whose own trace would be lost. Choose another --out.`);
      await OutputFolder.hold(out, { kind: 'profile', force }, (folder) =>
        folder.replace({ [PROFILE_FILE]: jsonText(profile), [TRACE_FILE]: traceJson(trace()) }),
      );
    }
    process.stdout.write(json ? jsonText(profile) : summaryOf(profile, out));
  },
};

function summaryOf({ hosts, slowestHost }: MergedProfile, out?: string): string {
  const table = alignedTable({
    header: [
      'Host',
      'Nodes',
      'Workers',
      'Rounds',
      'Compute',
      'Mail',
      'Waiting for workers',
      'Waiting for hosts',
    ],
    rows: hosts.map((host) => {
      const { compute, mail, wait, peerWait } = phaseShares(host);
      const nodes = host.workers.reduce((sum, worker) => sum + worker.nodes, 0);
      return [
        ...[host.index, nodes, host.workers.length, host.rounds].map(grouped),
        ...[compute, mail, Math.max(0, wait - peerWait), peerWait].map(percent),
      ];
    }),
  });
  const error = duration(Math.max(...hosts.map(({ clock }) => clock.error)));
  const saved = out ? `Saved ${join(out, TRACE_FILE)}, with the clocks aligned to within ${error}.\n` : '';
  return `${table}\nHost ${slowestHost} computed longest.\n${saved}`;
}
