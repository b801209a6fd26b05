import { nextCheck } from '../../cluster/stopping.js';
import { Threads } from '../../cluster/threads.js';
import { shardsFromOwners } from '../../data/partition.js';
import type { Source } from '../../data/source.js';
import type { Examples } from '../../data/table.js';
import { InputError } from '../../errors.js';
import { counted, grouped } from '../../text.js';
import { dryRun } from '../dry-run.js';
import { type Hooks, once } from '../hooks.js';
import type { OwnDataOptions } from '../options.js';
import type { Order } from '../order.js';
import { orderRows } from '../own-rows.js';
import type { RowOrder } from '../pipeline.js';
import { trainingReadOptions } from '../prepare.js';
import type { Check, Ending } from '../rounds.js';
import type { Run } from '../run.js';
import { FIXED_C } from '../settings.js';
import { type Stage, setStage } from '../stage.js';
import { verdict } from '../verdict.js';
import { chunksOf, openRows, type RowStream } from './chunks.js';
import { dealInTurn } from './dealing.js';
import { checkEditable, EditableNetwork } from './editable.js';
import { Forecasts } from './forecasts.js';

const DEFAULT_CHUNK = 100;
const DEFAULT_ROUNDS_PER_CHUNK = 200;
/** The preprocessing is agreed on the first chunk, and on at least this many rows. */
const LEAST_HEAD_ROWS = 200;

/** `train --online`: the nodes start with no rows, and are dealt each chunk once it has been scored. */
export async function orderOnline(
  sources: readonly Source[],
  given: OwnDataOptions,
  hooks: Hooks,
): Promise<Order> {
  const startedAt = performance.now();
  const { chunk = DEFAULT_CHUNK, window, c = FIXED_C, solver = 'tree' } = given;
  if (sources.length > 1) throw new InputError('--online learns one file or stream. Give just one.');
  if (given.partition)
    throw new InputError('--online deals the rows to the nodes in turn. Leave out --partition.');
  if (given.shuffle)
    throw new InputError('--online learns the rows in the order that they come. Leave out --shuffle.');
  if (given.testFraction)
    throw new InputError(
      '--online scores each row before learning it, and holds none out. Leave out --test-fraction.',
    );

  const stream = await openRows(
    sources[0],
    trainingReadOptions(given, hooks.signal),
    Math.max(chunk, LEAST_HEAD_ROWS),
  );
  try {
    const rounds = given.rounds ?? (solver === 'tree' ? undefined : DEFAULT_ROUNDS_PER_CHUNK);
    const first = await orderRows([stream.head], { ...given, c, rounds, testFraction: 0 }, hooks);
    checkEditable(first.settings, hooks, '--online');
    const files = typeof sources[0] === 'string' ? [sources[0]] : undefined;
    const order: RowOrder = {
      ...first,
      settings: {
        ...first.settings,
        files,
        testFraction: undefined,
        partition: undefined,
        online: true,
        chunk,
        window,
      },
      material: async () => ({
        ...(await first.material()),
        shards: shardsFromOwners(new Int32Array(), first.settings.nodes),
      }),
      startedAt,
    };
    return {
      settings: order.settings,
      run: (running) => runOnline(order, stream, running),
      plan: () => dryRun(order).finally(stream.close),
    };
  } catch (error) {
    await stream.close();
    throw error;
  }
}

async function runOnline(order: RowOrder, stream: RowStream, hooks: Hooks): Promise<Run> {
  const threads = new Threads(order.settings.workers, order.settings.timeout);
  try {
    const stage = await setStage(threads, order, true);
    const tellOnce = once((text) => hooks.logger?.info(text));
    return await learnChunks(
      stage,
      chunksOf(stream, stage.material.architecture, order.settings.chunk as number, tellOnce),
      hooks,
    );
  } finally {
    await Promise.all([threads.close(), stream.close()]);
  }
}

async function learnChunks(
  stage: Stage,
  chunks: AsyncIterable<Examples>,
  { signal, onProgress }: Hooks,
): Promise<Run> {
  const { settings, startedAt } = stage.order;
  const network = await EditableNetwork.open(stage, signal);
  const milestones = { startedAt, loadedAt: stage.loadedAt, setUpAt: performance.now() };
  const forecasts = new Forecasts(stage.plan);
  const checks: Check[] = [];
  const observe = async (): Promise<void> => {
    if (checks.at(-1)?.rows !== forecasts.rows)
      checks.push({ ...(await network.observe()), rows: forecasts.rows, ...forecasts.scores });
  };

  let ending: Ending | undefined;
  let refusal: InputError | undefined;
  try {
    let count = 0;
    for await (const chunk of chunks) {
      const edits = dealInTurn(chunk, forecasts.rows, settings.nodes, settings.window);
      forecasts.score(chunk, ending?.checks.at(-1)?.model);
      const start = performance.now();
      await network.change(edits);
      // Taking rows in counts as set-up.
      milestones.setUpAt += performance.now() - start;
      ending = await network.learn(settings, { signal }, false);
      const { round, disagreement } = ending.checks[ending.checks.length - 1];
      onProgress?.({ round, rounds: Infinity, disagreement, ...forecasts.scores });
      if (ending.status === 'diverged' || signal?.aborted) break;
      if (nextCheck(count) === ++count) await observe();
    }
  } catch (error) {
    if (!ending || !(error instanceof InputError || signal?.aborted)) throw error;
    if (error instanceof InputError) refusal = error;
  }

  await observe();
  const last = ending as Ending;
  const after = `after ${counted(forecasts.rows, 'row')}`;
  const isShort = last.status === 'max-rounds';
  const [status, message] =
    last.status === 'diverged'
      ? ([last.status, verdict(last, settings, stage.order.network)] as const)
      : refusal || signal?.aborted
        ? (['interrupted', refusal ? `Stopped ${after}, at bad input.` : `Interrupted ${after}.`] as const)
        : ([
            'finished',
            `Finished ${after}, each predicted before it was learnt.${isShort ? ` The last chunk's ${grouped(settings.rounds)} rounds were too few to converge.` : ''}`,
          ] as const);
  return network.conclude({
    status,
    message,
    checks,
    milestones,
    online: { rows: forecasts.rows, ...forecasts.scores },
    refusal,
  });
}
