import { type Hosting, ownNodes } from '../../cluster/hosting.js';
import type { Hosts } from '../../hosts/hosts.js';
import { counted } from '../../text.js';
import { Run } from '../run.js';

export async function cutVerdict(hosts: Hosts, count: number, unit: string): Promise<string> {
  return `Interrupted after ${counted(count, unit)}. ${(await hosts.whyCut()).message}`;
}

/** The run with this host's part in it, and the settings that would have it join again. */
export async function hostedRun({ record }: Run, hosts: Hosts, hosting: Hosting): Promise<Run> {
  const { name, index, of, wait } = hosts.seat;
  const { settings } = record.result;
  const own = ownNodes(hosting);
  const result = {
    ...record.result,
    settings: {
      name,
      index,
      of,
      wait,
      ...settings,
      nodes: settings.experiment ? settings.nodes : own.length,
    },
    host: { firstNode: own[0], nodes: own.length, sent: await hosts.sent() },
  };
  return new Run({ ...record, result });
}
