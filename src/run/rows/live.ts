import { sharedCopy } from '../../arrays.js';
import { NO_TRAFFIC } from '../../cluster/traffic.js';
import { compacted, withRows } from '../../inputs/changed-data.js';
import type { RowStore } from '../../inputs/row-store.js';
import type { Standing } from '../../plan/changes.js';
import type { RowSnapshot } from '../../results/snapshot.js';
import { RowEngine } from './engine.js';

/** A network that stays open between its runs, while a program changes its rows. */
export class LiveEngine extends RowEngine {
  /** It shares no training row with the engine, so a change that is refused does no harm. */
  async standing(): Promise<Standing> {
    const { prepared, epochs, epoch, round, c, present } = this;
    return {
      plan: prepared.plan,
      data: compacted(withRows(prepared.data, this.store as RowStore)),
      betas: sharedCopy((await this.jobs.betas()).values),
      c,
      present,
      faults: epochs.slice(epoch + 1).map((fault) => ({ ...fault, round: Math.max(1, fault.round - round) })),
    };
  }

  /** To go on from a checkpoint is to begin the next run, from the nodes' weights. */
  override async snapshot(): Promise<RowSnapshot> {
    const { round, epoch, c, rows } = this;
    const { values: betas } = await this.jobs.betas();
    return {
      round,
      origin: round,
      epoch,
      rows,
      betas,
      c: c === 'auto' ? undefined : c,
      history: [],
      traffic: NO_TRAFFIC,
      parts: [],
    };
  }
}
