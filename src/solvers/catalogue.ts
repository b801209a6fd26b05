export const SOLVERS = ['dcelm'] as const;
export type SolverName = (typeof SOLVERS)[number];
