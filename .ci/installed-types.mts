// This is compiled beside an installed copy of the package, under `strict`, with no `skipLibCheck` and no @types/node.
import type { Hooks, Prediction, Result, SiteScores, TrainOptions } from 'coppice';
import * as coppice from 'coppice';

const hooks: Hooks = { logger: console, onProgress: ({ round }) => round.toFixed() };
const options: TrainOptions = { nodes: 2, activation: 'relu', ...hooks };
const run: coppice.Run = await coppice.train({ x: [[1], [2]], y: ['a', 'b'] }, options);

export const result: Result = run.result;
export const sites: readonly SiteScores[] | undefined = result.test?.perNode;
export const predictions: Prediction[] = run.model.predict([{ area: 1, town: null }]);
export const isBadInput = (error: unknown) => error instanceof coppice.InputError;

export const descent = coppice.defineSolver({
  step: 1,
  round: ({ x }, { combine, gradient, mix, step }) => ({ x: combine([1, mix(x)], [-step, gradient(x)]) }),
});

// Types that had decayed to `any` would let these through.
// @ts-expect-error There is no such option.
await coppice.train('homes.csv', { node: 2 });
// @ts-expect-error There is no such activation.
await coppice.runExperiment('sinc', { activation: 'step' });
// @ts-expect-error The package exports only this class's type.
export const isModel = run.model instanceof coppice.Model;
