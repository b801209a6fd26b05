import { evenHosting, ownNodes } from '../cluster/hosting.js';
import { needsPooledRows } from '../cluster/job.js';
import type { Hosting } from '../cluster/placement.js';
import { InputError } from '../errors.js';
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
  if (data.share && reference && needsPooledRows(loss, data.dataset.train))
    throw new InputError(
      `With ${loss ? 'this --loss' : 'so many inputs'}, --reference needs all the rows on one host. Leave it out.`,
    );
  const share = data.share ?? { hosting: evenHosting(nodes, hosts), rows: data.shards.rows.length };
  const settings = { ...plan.settings, workers: workersFor(share.hosting) };
  return { hosting: share.hosting, plan: { ...plan, settings, data: async () => ({ ...data, share }) } };
}
