import { NO_TRAFFIC } from '../../cluster/traffic.js';
import type { RowSnapshot } from '../../results/snapshot.js';
import { RowEngine } from './engine.js';

/** A network that stays open between its runs, while a program changes its rows. */
export class LiveEngine extends RowEngine {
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
