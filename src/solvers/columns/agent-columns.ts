import type { LabelledRows } from '../../data/labelled-rows.js';
import { beat } from '../../heartbeat.js';
import type { Block } from '../../kernels/block.js';

/** Xₖ: one agent's columns of every row, with their zeros left out. */
export class AgentColumns {
  private constructor(
    /** The number of each column among all the agents' inputs. */
    readonly inputs: readonly number[],
    private readonly offsets: Int32Array,
    private readonly columns: Int32Array,
    private readonly values: Float64Array,
  ) {}

  /** Copies out the columns of each of the `agents`, given the agent of each input. */
  static deal(table: LabelledRows, owners: Int32Array, agents: Int32Array): AgentColumns[] {
    const { rows, offsets, indices, values } = table;
    const localOfAgent = new Map(Array.from(agents, (agent, local) => [agent, local]));
    const localOf = owners.map((agent) => localOfAgent.get(agent) ?? -1);
    const inputs = Array.from(agents, (): number[] => []);
    const columnOf = localOf.map((local, input) => (local < 0 ? -1 : inputs[local].push(input) - 1));
    const counts = new Int32Array(agents.length);
    for (let k = 0; k < offsets[rows]; k++) if (localOf[indices[k]] >= 0) counts[localOf[indices[k]]]++;

    const dealt = Array.from(
      counts,
      (count, local) =>
        new AgentColumns(
          inputs[local],
          new Int32Array(rows + 1),
          new Int32Array(count),
          new Float64Array(count),
        ),
    );
    counts.fill(0);
    for (let row = 0; row < rows; row++) {
      beat();
      for (let k = offsets[row]; k < offsets[row + 1]; k++) {
        const local = localOf[indices[k]];
        if (local < 0) continue;
        dealt[local].columns[counts[local]] = columnOf[indices[k]];
        dealt[local].values[counts[local]++] = values[k];
      }
      for (let local = 0; local < dealt.length; local++) dealt[local].offsets[row + 1] = counts[local];
    }
    return dealt;
  }

  get width(): number {
    return this.inputs.length;
  }

  /** xₙₖ · vector */
  dot(row: number, vector: Float64Array): number {
    const { offsets, columns, values } = this;
    let sum = 0;
    for (let k = offsets[row], end = offsets[row + 1]; k < end; k++) sum += values[k] * vector[columns[k]];
    return sum;
  }

  /** vector += scale · xₙₖ */
  addRow(row: number, scale: number, vector: Float64Array): void {
    const { offsets, columns, values } = this;
    for (let k = offsets[row], end = offsets[row + 1]; k < end; k++) vector[columns[k]] += scale * values[k];
  }

  /** sum += XₖᵀXₖ */
  addGram(sum: Block): Block {
    const { offsets, columns, values } = this;
    const rowsOfSum = sum.rowViews;
    for (let row = 0; row + 1 < offsets.length; row++) {
      beat();
      for (let k = offsets[row]; k < offsets[row + 1]; k++)
        this.addRow(row, values[k], rowsOfSum[columns[k]]);
    }
    return sum;
  }
}
