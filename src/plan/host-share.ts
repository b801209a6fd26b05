import { joined } from '../arrays.js';
import { evenHosting, hostingOfPart, ownNodes } from '../cluster/hosting.js';
import { type Job, needsPooledRows } from '../cluster/job.js';
import type { Hosting } from '../cluster/placement.js';
import { rowsOfNode } from '../data/partition.js';
import { InputError } from '../errors.js';
import type { HostShare, TrainingData } from '../inputs/training-data.js';
import { parseLoss } from '../objectives/catalogue.js';
import type { Collective } from '../preprocessing/collective.js';
import type { RunPlan } from './run-plan.js';

/** Which of a plan's nodes are this host's, and the plan with no more workers than those. */
export async function shareOfHost(
  plan: RunPlan,
  hosts: Collective,
): Promise<{ plan: RunPlan; hosting: Hosting }> {
  const { nodes, workers, reference } = plan.settings;
  const workersFor = (hosting: Hosting): number => Math.min(workers, ownNodes(hosting).length);
  if (plan.splits === 'columns') {
    const hosting = plan.feed.whole?.hosting ?? evenHosting(nodes, hosts);
    return { hosting, plan: { ...plan, settings: { ...plan.settings, workers: workersFor(hosting) } } };
  }
  const data = await plan.data();
  const loss = parseLoss(plan.settings.loss);
  if (!plan.resumed && data.share && reference && needsPooledRows(loss, data.dataset.train))
    throw new InputError(
      `With ${loss ? 'this --loss' : 'so many inputs'}, --reference needs all the rows on one host. Leave it out.`,
    );
  const share = (plan.resumed && data.share) ?? (await countRows(data, nodes, hosts));
  const settings = { ...plan.settings, workers: workersFor(share.hosting) };
  return { hosting: share.hosting, plan: { ...plan, settings, data: async () => ({ ...data, share }) } };
}

/** The hosts tell each other their nodes' counts, unless every one has all the rows. */
async function countRows(
  { share, shards }: TrainingData,
  nodes: number,
  hosts: Collective,
): Promise<HostShare> {
  if (!share) return { hosting: evenHosting(nodes, hosts), rows: shards.rows.length };
  if (hosts.count === 1) return share;
  const own = ownNodes(share.hosting).map((node) => rowsOfNode(shards, node).length);
  return { ...share, nodeRows: joined(await hosts.gather(own, 'rows of nodes')) };
}

/** How many rows these nodes have, on whichever hosts. */
export function rowsOnNodes(
  { share, shards }: { readonly share?: HostShare; readonly shards: Job['shards'] },
  nodes: Iterable<number>,
): number {
  let rows = 0;
  for (const node of nodes) rows += share?.nodeRows?.[node] ?? rowsOfNode(shards, node).length;
  return rows;
}

/** The data as one part of the network sees it, among the hosts that are still `members` of the run. */
export function dataOfPart(data: TrainingData, members: readonly number[], nodes: Int32Array): TrainingData {
  const { share } = data;
  if (!share) return data;
  const hosting = hostingOfPart(share.hosting, members, nodes);
  return { ...data, share: { ...share, hosting, rows: rowsOnNodes(data, nodes) } };
}
