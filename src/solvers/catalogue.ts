/** What the rest of Coppice needs to know of a solver, without loading it. */
export interface Traits {
  /**
   * `optimum`: rounds run until the nodes are at β*. `agreement`: until they agree, on whatever.
   * `tree`: one exchange, with no rounds to steer. `start`: no rounds at all.
   */
  readonly endsAt: 'optimum' | 'agreement' | 'tree' | 'start';
  /** How many times it steps a node in a usual run, if that is seldom the limit. */
  readonly usualRounds?: number;
  readonly takesOneWayLinks?: boolean;
  readonly takesGamma?: boolean;
  readonly survivesFaults?: boolean;
  /** Whether rows can come and go while it runs. */
  readonly takesEdits?: boolean;
}

const BUILT_IN = {
  dcelm: { endsAt: 'optimum', takesGamma: true, survivesFaults: true, takesEdits: true },
  admm: { endsAt: 'optimum', usualRounds: 1000, survivesFaults: true, takesEdits: true },
  tree: { endsAt: 'tree', usualRounds: 0, survivesFaults: true, takesEdits: true },
  pushsum: { endsAt: 'optimum', takesOneWayLinks: true, survivesFaults: true },
  local: { endsAt: 'start', usualRounds: 0, takesOneWayLinks: true },
  average: { endsAt: 'agreement', usualRounds: 1000 },
  subgradient: { endsAt: 'optimum' },
  incremental: { endsAt: 'optimum', usualRounds: 0 },
} satisfies Record<string, Traits>;

const OWN_MODULE: Traits = { endsAt: 'optimum', takesOneWayLinks: true, takesGamma: true };

export type SolverName = keyof typeof BUILT_IN;
export const SOLVERS = Object.keys(BUILT_IN) as SolverName[];

/** These split the columns, not the rows. */
export const COLUMN_SOLVERS = ['dfog', 'sgd'];

export function splitsColumns(solver: string | undefined): boolean {
  return COLUMN_SOLVERS.includes(solver ?? '');
}

export function isBuiltIn(solver: string): solver is SolverName {
  return Object.hasOwn(BUILT_IN, solver);
}

/** The solvers that have a trait, for a message. */
export function solversThat(trait: keyof Traits): string {
  return SOLVERS.filter((solver) => traitsOf(solver)[trait]).join(', ');
}

export function traitsOf(solver: string): Traits {
  return isBuiltIn(solver) ? BUILT_IN[solver] : OWN_MODULE;
}
