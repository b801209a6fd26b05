// Each feature that hosts accept, under the solvers that take it, gives the bits of one machine.
import { describe, test } from 'vitest';
import { flagOf } from '../../src/options/kinds.js';
import { FEATURES, whyRefused } from '../../src/plan/features.js';
import { Random } from '../../src/random.js';
import { SOLVER_NAMES, splitsColumns, takesSteps } from '../../src/solvers/catalogue.js';
import { FEATURE_OPTIONS } from '../support/feature-options.js';
import { found } from '../support/found.js';
import { expectSameBits, lacksNats, startHosts, startServer } from '../support/nats.js';
import { labelledRows } from '../support/optimum.js';
import { csvFile } from '../support/tables.js';

const ON_LINKS = ['oneWayLinks', 'redraw', 'linkLoss'];
const ON_STEPS = ['batch', 'localSteps'];
/** The gradient methods all send their messages in one way. */
const WITH_OWN_MESSAGES = SOLVER_NAMES.filter((solver) => !takesSteps(solver) || solver === 'pushdiging');
const ONLY_FOR = { otherLoss: 'rows', shuffle: 'columns', chebyshev: 'columns' };

// Every case has several files, so none can take --partition. A feature that is not of the links needs one solver of each kind.
const cases = Object.keys(FEATURES)
  .filter((feature) => !['hosts', 'severalFiles', 'partition'].includes(feature))
  .flatMap((feature) =>
    (ON_LINKS.includes(feature)
      ? WITH_OWN_MESSAGES
      : ON_STEPS.includes(feature)
        ? ['tracking']
        : ['dcelm', 'dfog']
    )
      .filter((solver) => !whyRefused(new Set(['hosts', feature]), solver))
      .filter((solver) => [undefined, splitsColumns(solver) ? 'columns' : 'rows'].includes(ONLY_FOR[feature]))
      .map((solver) => [solver, feature]),
  );

describe.skipIf(lacksNats)('two hosts', () => {
  test.each(found(cases, 'features for hosts'))('under %s with %s', async (solver, feature) => {
    const rows = labelledRows(40, new Random(1, 'hosts'));
    const files = ['a', 'b', 'c', 'd'].map((name, node) =>
      splitsColumns(solver) ? csvFile(rows, [name, 'y']) : csvFile(rows.slice(10 * node, 10 * node + 10)),
    );
    const options = {
      solver,
      target: 'y',
      rounds: 60,
      ...(!splitsColumns(solver) && { hidden: 4, c: 0.1 }),
      ...FEATURE_OPTIONS[feature],
    };
    const flags = Object.entries(options)
      .map(([key, value]) => `--${flagOf(key)}=${value}`)
      .join(' ');
    const hosts = startHosts(
      await startServer(),
      [files.slice(0, 2).join(' '), files.slice(2).join(' ')],
      flags,
    );
    await expectSameBits(hosts, `train ${files.join(' ')} ${flags}`);
  });
});
