import type { Traffic } from '../cluster/job.js';
import type { Percentiles } from '../cluster/timings.js';
import type { Scores } from '../model/scores.js';
import type { Settings } from './options.js';
import type { Profile } from './profile.js';

export type Status = 'converged' | 'finished' | 'max-rounds' | 'diverged' | 'interrupted';

/** The model's scores, with those of the worst node and the nodes' mean. */
export interface TestScores extends Scores {
  readonly worst: Scores;
  readonly mean: Scores;
}

/** Where the data came from, and how it was read. */
export interface Origin {
  readonly experiment?: string;
  readonly files?: readonly string[];
  readonly [option: string]: unknown;
}

/** What `--json` prints and `result.json` holds. docs/files.md explains each field. */
export interface Result {
  readonly formatVersion: number;
  readonly settings: Settings & { readonly c: number } & Origin;
  readonly status: Status;
  readonly message: string;
  readonly rounds: number;
  readonly disagreement: number;
  readonly distance?: number;
  readonly test?: TestScores;
  readonly reference?: Scores;
  readonly data: {
    readonly rows: number;
    readonly testRows: number;
    readonly inputs: number;
    readonly outputs: number;
  };
  readonly graph: {
    readonly nodes: number;
    readonly edges: number;
    readonly maxDegree: number;
    readonly meanDegree: number;
    readonly connectivity: number;
    readonly connectivityEstimated: boolean;
  };
  readonly traffic: Traffic & { readonly reduce: Traffic };
  readonly seconds: Readonly<Record<'load' | 'setup' | 'rounds' | 'observe' | 'total', number>>;
  readonly roundMicros: Percentiles;
  readonly profile: Profile;
  readonly workers: number;
  readonly kernels: 'wasm' | 'native';
  readonly instructionSet?: string;
}

/** What was seen at one check. `test` is node 0's score. */
export interface Observation {
  readonly round: number;
  readonly disagreement: number;
  readonly distance?: number;
  readonly test?: Scores;
}
