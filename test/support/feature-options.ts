/** How a program asks for each feature. Those that are not options are left to the test. */
export const FEATURE_OPTIONS = {
  oneWayLinks: { topology: 'exponential' },
  redraw: { topology: 'erdos-renyi', degree: 2, redraw: true },
  linkLoss: { linkLoss: 0.3 },
  membership: { fail: '1@3,2@9', join: '1@6' },
  otherLoss: { loss: 'logistic' },
  checkpoint: {},
  online: { online: true },
  live: {},
  hosts: {},
  passes: {},
  severalFiles: {},
  partition: { partition: 'sorted' },
  holdOut: { testFraction: 0.25 },
  shuffle: { shuffle: true },
  chebyshev: { chebyshev: true },
  regret: { regret: true },
};
