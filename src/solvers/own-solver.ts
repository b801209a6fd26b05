import { createRequire } from 'node:module';
import type { Matrix } from 'ml-matrix';
import { NodeError } from '../errors.js';
import { reversed, weightedDegrees } from '../graph/graph.js';
import type { Block } from '../kernels/block.js';
import { beat } from '../pulse.js';
import { Random } from '../random.js';
import { weightRows, weightsIn } from './mixing.js';
import { firstLine, loadOwnModule, placeOfError } from './own-module.js';
import type { NodeContext, NodeData, Solver } from './own-solver-types.js';
import type { Site, SiteSolver, SolverState } from './solver.js';

const linalg: NodeContext['linalg'] = createRequire(import.meta.url)('ml-matrix');
const METHODS = ['init', 'message', 'update', 'estimate'] as const;

export async function loadOwnSolver(path: string): Promise<SiteSolver> {
  const solver = await loadOwnModule<Solver<unknown>>(path, 'solver', METHODS);
  return (site) => runPerNode(site, solver, path);
}

/** Steps a user's solver node by node, with ml-matrix copies of what the built-in ones use in place. */
function runPerNode<State>(site: Site, solver: Solver<State>, path: string): SolverState {
  const { kernels, features, nodes } = site;
  let round = 0;
  const eachNode = (method: keyof Solver<State>, work: (local: number) => void): void => {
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

  const contexts = contextsOf(site);
  const states: State[] = [];
  eachNode('init', (local) => states.push(solver.init(dataOf(site, local), contexts[local])));

  const first: Matrix[] = [];
  eachNode('message', (local) => first.push(checked(solver.message(states[local]))));
  const shapeOf = (local: number, part: Block): Block => part.load([first[local].rows, first[local].columns]);
  const [rows, columns] = site.reduce(kernels.memory.block(1, 2), shapeOf, 'max').row(0);
  const mail = site.openMail({ per: 'node', size: rows * columns, width: rows * columns });
  const send = (local: number, message: Matrix): void =>
    mail.outbox.row(local).set(checked(message, rows, columns).to1DArray());
  eachNode('message', (local) => send(local, first[local]));

  const betas = weightRows(site);
  return {
    step(now: number): void {
      round = now;
      eachNode('update', (local) => {
        const inbox = contexts[local].links.map(({ from, weight }) => ({
          from,
          weight,
          value: toMatrix(mail.inbox.window(mail.slotOf(from), 0).reshaped(rows, columns, columns)),
        }));
        states[local] = solver.update(states[local], inbox, round);
        if (states[local] === undefined) throw new TypeError('it must return the new state.');
      });
      eachNode('message', (local) => send(local, solver.message(states[local])));
    },
    estimates(): Block {
      eachNode('estimate', (local) => {
        const beta = checked(solver.estimate(states[local]), features.size, features.outputs);
        weightsIn(site, betas, local).transposed.load(beta.to1DArray());
      });
      return betas;
    },
  };
}

function contextsOf({ nodes, problem }: Site): NodeContext[] {
  const { graph, c, gamma, seed } = problem;
  const { offsets, neighbours, weights } = graph;
  const degrees = weightedDegrees(graph);
  const outward = reversed(graph).offsets;
  return Array.from(nodes, (id) => {
    const random = new Random(seed, 'own solver', id);
    const links = Array.from(neighbours.subarray(offsets[id], offsets[id + 1]), (from, k) => ({
      from,
      weight: weights[offsets[id] + k],
      degree: degrees[from],
    }));
    const listeners = outward[id + 1] - outward[id];
    return {
      id,
      links,
      degree: degrees[id],
      listeners,
      nodes: graph.nodes,
      c,
      gamma,
      random: () => random.uniform(),
      linalg,
    };
  });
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
