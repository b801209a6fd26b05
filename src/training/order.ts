import type { DryRun } from './dry-run.js';
import type { Hooks } from './hooks.js';
import type { ReportedSettings } from './result.js';
import type { Run } from './run.js';

/** A run whose settings are all decided. */
export interface Order {
  readonly settings: ReportedSettings;
  run(hooks: Hooks): Promise<Run>;
  plan(): Promise<DryRun>;
}
