import { CutOff } from '../cluster/host-port.js';
import { ownNodes } from '../cluster/hosting.js';
import type { Hosting } from '../cluster/placement.js';
import type { Hosts } from '../hosts/hosts.js';
import type { Hooks } from '../options/hooks.js';
import { prepareColumns } from '../plan/column-job.js';
import { shareOfHost } from '../plan/host-share.js';
import { prepareRows } from '../plan/row-job.js';
import type { ColumnPlan, RowPlan, RunPlan } from '../plan/run-plan.js';
import type { RunRecord } from '../results/record.js';
import type { Result } from '../results/result.js';
import { concludeColumns } from './columns/conclusion.js';
import { ColumnEngine } from './columns/engine.js';
import type { Ending } from './loop.js';
import { noteRareClasses } from './rare-classes.js';
import { concludeRows } from './rows/conclusion.js';
import { RowEngine } from './rows/engine.js';
import { OnlineEngine } from './rows/online.js';
import { Session } from './session.js';

/** Carries out a plan, from its first worker thread to its result. */
export async function execute(plan: RunPlan, hooks: Hooks): Promise<RunRecord> {
  const { hosts } = hooks;
  const own = hosts ? await shareOfHost(plan, hosts) : { plan, hosting: undefined };
  const record = await Session.hold(own.plan, hooks, async (session) => {
    const { ending, conclude } = await (own.plan.splits === 'rows'
      ? runRows(session, own.plan, hooks)
      : runColumns(session, own.plan, hooks, own.hosting));
    // A host can still lose the others while they gather the result.
    const concluded = await conclude(ending).catch((error) =>
      error instanceof CutOff ? conclude({ status: 'interrupted', isCutOff: true }) : Promise.reject(error),
    );
    noteRareClasses(concluded, hooks.logger);
    return { ...concluded, refusal: ending.refusal, checkpointStamp: session.checkpointer?.stamp };
  });
  return hosts && own.hosting
    ? { ...record, result: await resultOfHost(record.result, hosts, own.hosting) }
    : record;
}

interface Ended {
  readonly ending: Ending;
  conclude(ending: Ending): Promise<RunRecord>;
}

async function runRows(session: Session, plan: RowPlan, hooks: Hooks): Promise<Ended> {
  const RowsEngine = plan.stream ? OnlineEngine : RowEngine;
  const engine = await session.start(
    () => prepareRows(plan),
    (workers, prepared) => new RowsEngine(workers, prepared, hooks),
  );
  return {
    ending: await session.drive(engine, engine.events()),
    conclude: (ending) => concludeRows(engine, ending),
  };
}

async function runColumns(
  session: Session,
  plan: ColumnPlan,
  hooks: Hooks,
  hosting?: Hosting,
): Promise<Ended> {
  const engine = await session.start(
    () => prepareColumns(plan, hosting),
    (workers, prepared) => new ColumnEngine(workers, prepared, hooks),
  );
  return {
    ending: await session.drive(engine, engine.events()),
    conclude: (ending) => concludeColumns(engine, ending),
  };
}

/** The result with this host's part in it, and the settings that would have it join again. */
async function resultOfHost(result: Result, hosts: Hosts, hosting: Hosting): Promise<Result> {
  const { name, index, of, wait } = hosts.settings;
  const { settings } = result;
  const own = ownNodes(hosting);
  return {
    ...result,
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
}
