import type { Optimality } from '../cluster/network-cost.js';
import type { Percentiles } from '../cluster/timings.js';
import type { Traffic } from '../cluster/traffic.js';
import type { Scores } from '../model/scores.js';
import type { MembershipEvent } from '../options/epochs.js';
import type { ColumnSettings, Settings } from '../options/options.js';
import type { Release } from '../privacy/budget.js';
import type { HostChange } from './host-changes.js';
import type { Profile } from './profile.js';

export type { Optimality };

export type Status =
  'converged' | 'finished' | 'max-rounds' | 'diverged' | 'interrupted' | 'split' | 'partial';

/** The model's scores, with those of the worst node and the nodes' mean. */
export interface TestScores extends Scores {
  readonly worst?: Scores;
  readonly mean?: Scores;
  readonly perNode?: readonly SiteScores[];
}

/** On one site's test rows: the scores of the run's model, and of one that the site trains on its own `rows`. */
export interface SiteScores {
  readonly node: number;
  /** Its file, or its value of the `--partition` column. */
  readonly name?: string;
  readonly rows: number;
  readonly testRows: number;
  readonly shared: Scores;
  readonly alone?: Scores;
}

/** Where the data came from, and how it was read. */
export interface DataOrigin {
  readonly experiment?: string;
  readonly files?: readonly string[];
  /** Of an update: the run that it went on from, the rows that came and went, and its flags. */
  readonly update?: { readonly from: string; readonly added: number; readonly removed: number };
  readonly [option: string]: unknown;
}

/** Every option as resolved. Some are only for split rows, and some only for split columns. */
export type ReportedSettings = Pick<
  Settings,
  'nodes' | 'workers' | 'topology' | 'seed' | 'solver' | 'reference'
> &
  Partial<Settings & Omit<ColumnSettings, keyof Settings>> &
  DataOrigin;

/** Over rows that were each predicted before they were learnt. */
export interface OnlineScores {
  /** How many. */
  readonly rows?: number;
  /** Means, with that of centralised SGD's loss. */
  readonly loss?: number;
  readonly error?: number;
  readonly rmse?: number;
  readonly referenceLoss?: number;
  /** The summed cost, less that of the best fixed weights. */
  readonly regret?: number;
}

/** A part of a network that has split. Its distance is from the answer for its own rows. */
export interface Part extends Pick<Result, 'status' | 'rounds' | 'disagreement' | 'distance'> {
  readonly nodes: readonly number[];
  readonly rows: number;
  readonly test?: Scores;
}

/** One host's part in a run. */
export interface HostReport {
  readonly firstNode: number;
  readonly nodes: number;
  /** All that it gave the server for other hosts. */
  readonly sent: Traffic;
  /** Under `--on-loss continue`, if any host was lost. */
  readonly changes?: readonly HostChange[];
}

/** Whose rows a model is of, when it is not of every host's. */
export interface Coverage {
  readonly hosts: readonly number[];
  /** The hosts that were missing at the end. */
  readonly lost: readonly number[];
  /** The training rows that it covers, and those of all the hosts. */
  readonly rows: number;
  readonly allRows: number;
}

/** How a run's sums were masked. */
export interface MaskingReport {
  /** Who is hidden from whom. */
  readonly parties: 'nodes' | 'hosts';
  /** So many of them together learn no more than the sum over all the others. */
  readonly withstands: number;
  /** On a host: whether the others' keys were checked against their pins. */
  readonly pinned?: boolean;
}

/** What a run under `--epsilon` spent. */
export interface PrivacyReport {
  readonly epsilon: number;
  readonly delta: number;
  /** The noise is whole even if so many parties pool what they know of it. */
  readonly colluders: number;
  readonly releases: readonly Release[];
  /** Marks a result whose scores and timings have no noise, and are for the site's own eyes. */
  readonly siteOnly: boolean;
}

/** What `--step auto` spent on all its trials. None of it is in the run's own figures. */
export interface StepSearch {
  readonly trials: number;
  readonly rounds: number;
  /** The solver's messages and the network's sums. */
  readonly bytes: number;
  readonly gradientEvaluations: number;
  readonly seconds: number;
  readonly tried: readonly StepTrial[];
}

export interface StepTrial extends Pick<Result, 'rounds' | 'status'> {
  readonly step: number | string;
}

/** What `--json` prints and `result.json` holds. docs/files.md explains each field. */
export interface Result extends Optimality {
  readonly formatVersion: number;
  readonly settings: ReportedSettings;
  readonly status: Status;
  readonly message: string;
  readonly rounds: number;
  /** Under `tree`: how many times sums went up to a root, and an answer came down. */
  readonly trips?: number;
  readonly disagreement: number;
  readonly distance?: number;
  readonly test?: TestScores;
  readonly reference?: Scores;
  /** Under a gradient method: S, of the largest part as it last was; and the rows' gradients that all nodes took. */
  readonly smoothness?: number;
  readonly gradientEvaluations?: number;
  readonly search?: StepSearch;
  readonly online?: OnlineScores;
  readonly events?: readonly MembershipEvent[];
  readonly parts?: readonly Part[];
  readonly coverage?: Coverage;
  readonly masking?: MaskingReport;
  readonly privacy?: PrivacyReport;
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
  /** Seconds on the simulated network: of the solver's rounds, and of the summaries and stopping tests. */
  readonly simulated?: { readonly rounds: number; readonly reduce: number };
  readonly seconds: Readonly<Record<'load' | 'setup' | 'rounds' | 'observe' | 'total', number>>;
  readonly roundMicros: Percentiles;
  readonly profile: Profile;
  readonly workers: number;
  readonly kernels: 'wasm' | 'native';
  readonly instructionSet?: string;
  readonly host?: HostReport;
}

/** What was seen at one check. `test` is the score of the node that gives the model. */
export interface Observation extends OnlineScores, Optimality {
  readonly round: number;
  readonly disagreement: number;
  readonly distance?: number;
  /** So far, under a gradient method. */
  readonly gradientEvaluations?: number;
  readonly test?: Scores;
}
