import { Random } from '../../src/random.js';
import { noThreads } from './inline-workers.js';

/** Lines of a table with gaps, whose later rows bring new categories. `y` is a class, and `t` a number. */
export function tableLines(rows) {
  const random = new Random(1, 'table');
  return Array.from({ length: rows }, (_, row) => {
    const [a, b] = [random.uniform(), random.uniform()].map((value) => Math.round(1e3 * value) / 100);
    const colours = ['red', 'NA', 'blue', 'green', 'pink'].slice(0, row < 130 ? 3 : 5);
    const colour = colours[Math.floor(random.uniform() * colours.length)];
    return `${a},${row % 17 === 5 ? '' : b},${colour},${(a - b).toFixed(2)},${a + 2 * random.uniform() > b ? 'yes' : 'no'}\n`;
  });
}

/** Lines of LIBSVM's format, whose later rows bring new features. */
export function featureLines(rows) {
  const random = new Random(2, 'features');
  return Array.from({ length: rows }, (_, row) => {
    const [a, b] = [random.uniform(), random.uniform()];
    return `${a > b ? '+1' : '-1'} 1:${a.toFixed(3)} ${2 + (row % (row < 130 ? 3 : 7))}:${b.toFixed(3)}\n`;
  });
}

export const HEADER = 'a,b,colour,t,y\n';

/** All of a run that does not depend on the clock. */
export function outcomeOf({ model, result }) {
  const { status, rounds, disagreement, distance, test, reference, online, traffic, events, data } = result;
  return {
    beta: [...model.beta],
    input: model.architecture.input,
    status,
    rounds,
    disagreement,
    distance,
    test,
    reference,
    online,
    traffic,
    events,
    data,
  };
}

/** Options that interrupt a run once it has reached this round. */
export function stoppingAt(round) {
  const controller = new AbortController();
  const onProgress = (progress) => progress.round >= round && controller.abort();
  return { ...noThreads(), signal: controller.signal, onProgress };
}

/** A solver that draws random numbers, as it starts and in every round. */
export const NOISY_SOLVER = `export default {
  state: ['x', 'drift'],
  init: ({ h, t }, node) => ({ node, x: h.transpose().mmul(t), drift: node.random() }),
  message: ({ x }) => x,
  update({ node, x, drift }, inbox) {
    const next = x.clone();
    for (const { value } of inbox) next.add(value.sub(x).mul(0.2));
    return { node, x: next.add(drift - 0.5), drift: node.random() };
  },
  estimate: ({ x }) => x,
};`;
