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
import type { Step } from '../solvers/gradient/step.js';
import { concludeColumns } from './columns/conclusion.js';
import { ColumnEngine } from './columns/engine.js';
import type { Ending, Engine } from './loop.js';
import { rareClassNotice } from './rare-classes.js';
import { concludeRows } from './rows/conclusion.js';
import { RowEngine } from './rows/engine.js';
import { OnlineEngine } from './rows/online.js';
import { Session } from './session.js';

/** Carries out a plan, from its first worker thread to its result. */
export async function execute(plan: RunPlan, hooks: Hooks): Promise<RunRecord> {
  const { hosts } = hooks;
  const own = hosts ? await planOfHost(plan, hosts) : { plan, hosting: undefined };
  const record = await Session.hold(own.plan, hooks, async (session) => {
    const started = await (own.plan.splits === 'rows'
      ? startRows(session, own.plan, hooks)
      : startColumns(session, own.plan, hooks, own.hosting));
    const concluded = await runToEnd(session, started);
    const notice = rareClassNotice(concluded);
    if (notice) hooks.logger?.warn(notice);
    return { ...concluded, checkpointStamp: session.checkpointer?.stamp };
  });
  return hosts && own.hosting
    ? { ...record, gathers: hosts.gathers.spans, result: await resultOfHost(record, hosts, own.hosting) }
    : record;
}

interface Started {
  readonly engine: Engine<never>;
  drive(): Promise<Ending>;
  conclude(ending: Ending): Promise<RunRecord>;
}

/** A host can lose others at any time until it has the result. If it goes on, the loop's next event is that change. */
async function runToEnd(session: Session, { engine, drive, conclude }: Started): Promise<RunRecord> {
  do {
    try {
      const ending = await drive();
      if (!ending.isCutOff) return { ...(await conclude(ending)), refusal: ending.refusal };
    } catch (error) {
      if (!(error instanceof CutOff)) throw error;
    }
  } while (await session.regroup());
  if (!engine.hasModel) throw new CutOff();
  return conclude({ status: 'interrupted', isCutOff: true });
}

async function startRows(session: Session, plan: RowPlan, hooks: Hooks): Promise<Started> {
  const RowsEngine = plan.stream ? OnlineEngine : RowEngine;
  const engine = await session.start(
    () => prepareRows(plan),
    (workers, prepared) => new RowsEngine(workers, prepared, hooks),
  );
  return {
    engine,
    drive: () => session.drive(engine, engine.events()),
    conclude: (ending) => concludeRows(engine, ending),
  };
}

async function startColumns(
  session: Session,
  plan: ColumnPlan,
  hooks: Hooks,
  hosting?: Hosting,
): Promise<Started> {
  const engine = await session.start(
    () => prepareColumns(plan, hosting),
    (workers, prepared) => new ColumnEngine(workers, prepared, hooks),
  );
  return {
    engine,
    drive: () => session.drive(engine, engine.events()),
    conclude: (ending) => concludeColumns(engine, ending),
  };
}

/** A host that comes into a run under way takes the step that the others have found. */
async function planOfHost(whole: RunPlan, hosts: Hosts): Promise<{ plan: RunPlan; hosting: Hosting }> {
  const { plan, hosting } = await shareOfHost(whole, hosts);
  const { step } = await hosts.endPlanning();
  if (plan.splits === 'columns' || plan.settings.step !== 'auto' || step === undefined)
    return { plan, hosting };
  return { plan: { ...plan, settings: { ...plan.settings, step: step as Step } }, hosting };
}

/** The result with this host's part in it, and the settings that would have it join again. */
async function resultOfHost(
  { result, hostChanges: changes }: RunRecord,
  hosts: Hosts,
  hosting: Hosting,
): Promise<Result> {
  const { name, index, of, wait, continues } = hosts.settings;
  const { settings } = result;
  const own = ownNodes(hosting);
  return {
    ...result,
    settings: {
      name,
      index,
      of,
      wait,
      onLoss: continues ? 'continue' : undefined,
      ...settings,
      nodes: settings.experiment ? settings.nodes : own.length,
    },
    host: { firstNode: own[0], nodes: own.length, sent: await hosts.sent(), changes },
  };
}
