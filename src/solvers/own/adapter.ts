import { createRequire } from 'node:module';
import type { Matrix } from 'ml-matrix';
import { NodeError } from '../../errors.js';
import { firstLine, placeOfError } from '../../files/own-module.js';
import { linkBetween, linksFrom } from '../../graph/graph.js';
import { beat } from '../../heartbeat.js';
import type { Block } from '../../kernels/block.js';
import { quoted } from '../../text.js';
import { putBackSleepers } from '../shared/sleepers.js';
import { weightRows, weightsIn } from '../shared/weights.js';
import type { Site } from '../site.js';
import type { SolverState } from '../solver.js';
import { NodeContexts } from './node-contexts.js';
import type { NodeContext, NodeData, Solver } from './types.js';
import { stateNamesOf } from './types.js';

const linalg: NodeContext['linalg'] = createRequire(import.meta.url)('ml-matrix');

type Fields = Record<string, number | Matrix>;

/** Steps a user's solver node by node, with ml-matrix copies of what the built-in ones use in place. */
export function runPerNode(site: Site, solver: Solver<unknown>, path: string): SolverState {
  const { kernels, features, nodes, links } = site;
  let round = 0;
  const eachNode = (method: keyof Solver<unknown>, work: (local: number) => void): void => {
    nodes.forEach((node, local) => {
      try {
        beat();
        work(local);
      } catch (error) {
        const place = `${placeOfError(path, error)}: ${method} failed at node ${node} in round ${round}`;
        throw new NodeError(`${place}: ${firstLine(error)}`);
      }
    });
  };

  const contexts = new NodeContexts(site, linalg);
  const states: unknown[] = [];
  eachNode('init', (local) => states.push(solver.init(dataOf(site, local), contexts.all[local])));

  const first: Matrix[] = [];
  eachNode('message', (local) => first.push(checked(solver.message(states[local]))));
  const shapeOf = (local: number, part: Block): Block => part.load([first[local].rows, first[local].columns]);
  const [rows, columns] = site.sums.largest(kernels.memory.block(1, 2), shapeOf).row(0);
  const mail = site.openMail({
    per: 'node',
    size: rows * columns,
    width: rows * columns,
    toleratesLateMail: true,
  });
  const send = (local: number, message: Matrix): void =>
    mail.outbox.row(local).set(checked(message, rows, columns).to1DArray());
  eachNode('message', (local) => send(local, first[local]));

  const matrixIn = (slot: number): Matrix =>
    toMatrix(mail.inbox.window(slot, 0).reshaped(rows, columns, columns));

  /** Under compression it is m + damping · (their copy − ours), so that a solver that mixes messages stays exact. */
  function heard(from: number, local: number): Matrix {
    const { graph, copies } = mail;
    const node = nodes[local];
    const theirs = matrixIn(mail.slotIn(linkBetween(graph, from, node)));
    if (!copies) return theirs;
    // On one-way links, any of the node's own copies must serve.
    const back = graph.directed ? linksOut[local][0].index : linkBetween(graph, node, from);
    return theirs
      .sub(matrixIn(copies.slotOf(back)))
      .mul(copies.damping)
      .add(matrixIn(local));
  }

  const linksOut = mail.copies ? linksFrom(mail.graph, nodes) : [];
  const names = stateNamesOf(solver) ?? [];
  const saved: Float64Array[] = [];
  const betas = weightRows(site);
  return {
    step(now: number): void {
      round = now;
      if (links.isLossy || links.isRedrawn)
        contexts.showLinks(mail.graph, (from, to) => mail.arrived(from, to));
      eachNode('update', (local) => {
        if (!mail.isAwake(nodes[local])) return;
        const inbox = contexts.all[local].links.map(({ from, weight }) => ({
          from,
          weight,
          value: heard(from, local),
        }));
        states[local] = solver.update(states[local], inbox, round);
        if (states[local] === undefined) throw new TypeError('it must return the new state.');
      });
      eachNode('message', (local) => {
        if (mail.isAwake(nodes[local])) send(local, solver.message(states[local]));
      });
      putBackSleepers(site, mail, mail.outbox, mail.inbox);
    },
    estimates(): Block {
      eachNode('estimate', (local) => {
        const beta = checked(solver.estimate(states[local]), features.size, features.outputs);
        weightsIn(site, betas, local).transposed.load(beta.to1DArray());
      });
      return betas;
    },
    state: { fields: (local) => saved[local], draws: (local) => contexts.draws.subarray(local, local + 1) },
    storeState: () =>
      eachNode('state', (local) => {
        const numbers = Float64Array.from(names.flatMap((name) => numbersIn(states[local] as Fields, name)));
        if (saved[local] && saved[local].length !== numbers.length)
          throw new RangeError('the fields that it names must keep their shapes.');
        saved[local] = numbers;
      }),
    loadState: () => eachNode('state', (local) => loadFields(states[local] as Fields, names, saved[local])),
  };
}

function numbersIn(fields: Fields, name: string): number[] {
  const value = fields?.[name];
  if (typeof value === 'number') return [value];
  if (linalg.Matrix.isMatrix(value)) return value.to1DArray();
  throw new TypeError(`it names ${quoted(name)}, which must be a number or a Matrix from init on.`);
}

/** Each matrix is replaced, since `init` may have given several fields the same one. */
function loadFields(fields: Fields, names: readonly string[], numbers: Float64Array): void {
  let start = 0;
  for (const name of names) {
    const old = fields[name];
    const own = [...numbers.subarray(start, start + (typeof old === 'number' ? 1 : old.size))];
    fields[name] = typeof old === 'number' ? own[0] : linalg.Matrix.from1DArray(old.rows, old.columns, own);
    start += own.length;
  }
}

function dataOf(site: Site, local: number): NodeData {
  return site.kernels.memory.scoped(() => {
    const [h, t] = site.shard(local).matrices().map(toMatrix);
    return { h, t, features: h.columns, outputs: t.columns };
  });
}

function toMatrix(block: Block): Matrix {
  const matrix = new linalg.Matrix(block.rows, block.columns);
  for (let i = 0; i < block.rows; i++)
    for (let j = 0; j < block.columns; j++) matrix.set(i, j, block.get(i, j));
  return matrix;
}

function checked(value: Matrix, rows = value?.rows, columns = value?.columns): Matrix {
  if (!linalg.Matrix.isMatrix(value)) throw new TypeError('it must return an ml-matrix Matrix.');
  if (value.rows === rows && value.columns === columns) return value;
  throw new RangeError(
    `it returned a ${value.rows} × ${value.columns} matrix, where ${rows} × ${columns} is needed.`,
  );
}
