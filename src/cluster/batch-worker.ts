import { performance } from 'node:perf_hooks';
import type { LabelledRows } from '../data/labelled-rows.js';
import { type SpanningTree, spanningTree } from '../graph/spanning-tree.js';
import { beat } from '../heartbeat.js';
import { hashToUniform } from '../random.js';
import { AgentColumns } from '../solvers/columns/agent-columns.js';
import type { BatchSolver } from '../solvers/columns/definition.js';
import type { ColumnSite, ColumnState } from '../solvers/columns/site.js';
import type { AgentNetwork, Spent } from './agent-network.js';
import type { NodeStates } from './job.js';
import { Reducer } from './reduce.js';
import { tripOfRound } from './tree-trips.js';

/** No node has this number, so the rows are drawn apart from the links' losses. */
const ROW_DRAWS = -1;

/** A worker's agents under a batch solver, which keep their columns of the whole table and go over it many times. */
export class BatchWorker {
  readonly #network: AgentNetwork;
  readonly #solver: BatchSolver;
  #columns: readonly AgentColumns[] = [];
  #state!: ColumnState;
  #round: number;
  #messagesOfSums = 0;
  #tree?: SpanningTree;

  constructor(network: AgentNetwork, solver: BatchSolver) {
    this.#network = network;
    this.#solver = solver;
    this.#round = network.job.firstRound;
  }

  /** Sets up the solver. `owners` has the agent of each input, and `caps` the longest step for each row. */
  load(rows: LabelledRows, owners: Int32Array, caps?: Float64Array): void {
    const network = this.#network;
    const { kernels, nodes, mailboxes, job } = network;
    const { rule, parameters, consensus, rowsPerRound, links } = job;
    const drawn = new Int32Array(rowsPerRound);
    this.#columns = AgentColumns.deal(rows, owners, nodes);
    this.#state = this.#solver.start({
      ...{ kernels, rule, parameters, caps },
      agents: consensus.graph.nodes,
      columns: this.#columns,
      labels: rows.labels,
      draw(round) {
        for (let i = 0, earlier = (round - 1) * drawn.length; i < drawn.length; i++)
          drawn[i] = rows.rows * hashToUniform(links.seed, earlier + i, ROW_DRAWS);
        return drawn;
      },
      estimates: () => mailboxes.outbox,
      average() {
        network.average();
        return mailboxes.outbox;
      },
      sum: this.#openSums(),
    });
  }

  advance(lastRound: number, estimates: Float64Array): Spent {
    const network = this.#network;
    for (let start = network.beginRounds(); this.#round < lastRound; ) {
      beat();
      this.#state.step(++this.#round);
      start = network.endRound(this.#round, start);
    }
    network.showEstimates(estimates);
    const { messages, micros } = network.spent();
    return { messages: messages + this.#messagesOfSums, micros };
  }

  showWeights(weights: Float64Array): void {
    this.#columns.forEach(({ inputs }, local) => {
      const own = this.#state.weights(local);
      for (let i = 0; i < inputs.length; i++) weights[inputs[i]] = own[i];
    });
  }

  /** Writes the length of each agent's state, and after the last agent's that of the common state. */
  measureStates(lengths: Float64Array): void {
    for (const [place, parts] of this.#states())
      lengths[place] = parts.reduce((sum, part) => sum + part.length, 0);
  }

  saveStates(states: NodeStates): void {
    this.#eachPart(states, (own, saved) => saved.set(own));
  }

  restoreStates(states: NodeStates): void {
    this.#eachPart(states, (own, saved) => own.set(saved));
  }

  #states(): [place: number, parts: Float64Array[]][] {
    const { nodes, job } = this.#network;
    return [
      ...Array.from(nodes, (agent, local): [number, Float64Array[]] => [
        agent,
        Object.values(this.#state.state(local)),
      ]),
      [job.consensus.graph.nodes, Object.values(this.#state.commonState ?? {})],
    ];
  }

  #eachPart({ offsets, values }: NodeStates, visit: (own: Float64Array, saved: Float64Array) => void): void {
    for (const [place, parts] of this.#states()) {
      let start = offsets[place];
      for (const part of parts) {
        visit(part, values.subarray(start, start + part.length));
        start += part.length;
      }
    }
  }

  /** A sum is taken in agent order, and its traffic is that of a trip up and down a spanning tree. */
  #openSums(): ColumnSite['sum'] {
    const { kernels, nodes, barrier, channel, buffers, job, times } = this.#network;
    const { graph } = job.consensus;
    const reducer = new Reducer(buffers.pool, barrier, kernels.memory);
    const total = kernels.memory.block(1, job.rowsPerRound);
    const numbers = total.row(0);
    return (contribute) => {
      const start = performance.now();
      let computing = 0;
      const timedPart = (local: number): void => {
        const before = performance.now();
        contribute(local, numbers);
        computing += performance.now() - before;
      };
      reducer.reduce(total, graph.nodes, nodes, timedPart, 'sum', channel);
      if (nodes.includes(0)) this.#messagesOfSums += this.#messagesOfTrip();
      times.mail += performance.now() - start - computing;
      return numbers;
    };
  }

  /** Counts for the whole network. A lost message is sent again. */
  #messagesOfTrip(): number {
    const { links, job } = this.#network;
    const { graph } = job.consensus;
    if (!links.isLossy) return 2 * (graph.nodes - 1);
    this.#tree ??= spanningTree(graph);
    const trips = tripOfRound(this.#tree, links, this.#round);
    return trips.travel('up') + trips.travel('down');
  }
}
