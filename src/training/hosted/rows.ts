import { sequence } from '../../arrays.js';
import { Coordinator, type NetworkReport } from '../../cluster/coordinator.js';
import { evenHosting, type Hosting, ownNodes } from '../../cluster/hosting.js';
import { CutOff } from '../../cluster/line.js';
import { Threads } from '../../cluster/threads.js';
import { InputError } from '../../errors.js';
import type { Hosts } from '../../hosts/hosts.js';
import { Betas } from '../betas.js';
import { addTraffic, conclude, NO_TRAFFIC, type Outcome } from '../conclude.js';
import type { Hooks } from '../hooks.js';
import type { RowOrder } from '../pipeline.js';
import { type Check, endExchange, runRounds } from '../rounds.js';
import type { Run } from '../run.js';
import { abandonOnSignal, type Stage, setStage } from '../stage.js';
import { verdict } from '../verdict.js';
import { HostDriver } from './driver.js';
import { cutVerdict, hostedRun } from './hosted-run.js';
import { agreeOnSettings } from './terms.js';

type Learnt = Pick<Outcome, 'status' | 'message' | 'checks' | 'present' | 'overall'> & {
  readonly report: NetworkReport;
};

/** One host's path from rows that are split to a finished run. */
export async function runRowsOnHost(whole: RowOrder, hosts: Hosts, hooks: Hooks): Promise<Run> {
  const material = await whole.material();
  const share = material.share ?? {
    hosting: evenHosting(whole.settings.nodes, hosts),
    rows: material.shards.rows.length,
  };
  const workers = Math.min(whole.settings.workers, ownNodes(share.hosting).length);
  const order = {
    ...whole,
    settings: { ...whole.settings, workers },
    material: async () => ({ ...material, share }),
  };
  const threads = new Threads(workers, order.settings.timeout, hosts);
  try {
    const stage = await setStage(threads, order);
    await agreeOnSettings(hosts, order.settings, order.network.graph, stage.backend, hooks.logger);
    if (material.share && stage.plan.job.problem.cost && order.settings.reference)
      throw new InputError('With this --loss, --reference needs all the rows on one host. Leave it out.');
    return await hostedRun(await conclude(stage, await learn(stage, hosts, hooks)), hosts, share.hosting);
  } finally {
    await threads.close();
  }
}

async function learn(stage: Stage, hosts: Hosts, { signal, onProgress }: Hooks): Promise<Outcome> {
  const { threads, plan, backend, order, material, loadedAt } = stage;
  const { settings, network, startedAt } = order;
  const { job } = plan;
  const abandonable = <T>(work: () => Promise<T>): Promise<T> => abandonOnSignal(threads, signal, work);
  const coordinator = await abandonable(() => Coordinator.start(threads, job, backend));
  const setUpAt = performance.now();
  const solution = job.tree && (await abandonable(() => coordinator.solve()));
  const c = solution?.c ?? job.problem.c;
  const reference = settings.reference ? await abandonable(() => coordinator.findReference(c)) : undefined;

  const driver = new HostDriver(coordinator, hosts);
  const checks: Check[] = [];
  // The signal is not passed on. It cuts off the run, which stops the other hosts too.
  async function withOthers(): Promise<Learnt> {
    const { rounds: last, tol } = settings;
    const stretch = { first: 0, last, tol, isWarm: false, onCheck: (check: Check) => checks.push(check) };
    const ending = await (solution
      ? endExchange(driver, solution, tol, { onProgress })
      : runRounds(driver, stretch, { onProgress }));
    return {
      ...ending,
      message: verdict(ending, settings, network),
      present: sequence(settings.nodes),
      report: await driver.report(),
    };
  }
  const { report, ...learnt } = await withOthers().catch((error) => {
    if (error instanceof CutOff) return alone(coordinator, hosts, checks, reference);
    throw error;
  });
  return {
    ...{ ...learnt, coordinator, c, reference },
    ...{ placement: job.placement, timings: report.timings, traffic: addTraffic(NO_TRAFFIC, report) },
    betas: new Betas(report.betas, settings.nodes),
    milestones: { startedAt, loadedAt, setUpAt },
    modelNode: learnt.present[0],
    owner: material.shards.owner,
  };
}

/** What a host has once it is cut off: its own nodes, as their last round left them. */
async function alone(
  coordinator: Coordinator,
  hosts: Hosts,
  checks: readonly Check[],
  reference?: Float64Array,
): Promise<Learnt> {
  const { placement, problem } = coordinator.job;
  const report = await coordinator.report();
  const present = ownNodes(placement.hosting as Hosting);
  const betas = new Betas(report.betas, problem.graph.nodes);
  const own = betas.gather(present);
  betas.values.fill(Number.NaN);
  betas.scatter(present, own);
  return {
    ...{ report, present, checks, status: 'interrupted' },
    message: `${await cutVerdict(hosts, report.round, 'round')} The model and the figures are of this host's own nodes.`,
    overall: {
      rounds: report.round,
      disagreement: betas.distance(present, betas.mean(present)),
      distance: reference && betas.distance(present, reference),
    },
  };
}
