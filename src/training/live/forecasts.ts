import type { Examples } from '../../data/table.js';
import { rawOutputs } from '../../model/outputs.js';
import { errorUnit, inTargetUnits, scoresOf } from '../../model/scores.js';
import type { Plan } from '../plan.js';
import type { OnlineScores } from '../result.js';
import { betaIn } from '../run.js';

/** The running score of predictions, each made before its row was learnt. */
export class Forecasts {
  rows = 0;
  /** Mistakes, or squared error. */
  #loss = 0;
  readonly #plan: Plan;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  get scores(): Pick<OnlineScores, 'error' | 'rmse'> {
    const mean = this.#loss / this.rows;
    const { output } = this.#plan.job.architecture;
    return output.classes ? { error: mean } : { rmse: Math.sqrt(mean) * errorUnit(output) };
  }

  /** `beta` is M × L; before any row it is 0. */
  score({ inputs, targets }: Examples, beta?: Float64Array): void {
    const {
      job: { architecture },
      shape: { outputs, hidden },
    } = this.#plan;
    const weights = betaIn(beta ?? new Float64Array(outputs * hidden), 0, outputs, hidden);
    const answers = inTargetUnits(architecture.output, rawOutputs(architecture, weights, inputs));
    const { accuracy, rmse = 0 } = scoresOf(architecture.output, targets, answers);
    this.#loss +=
      accuracy === undefined
        ? inputs.rows * (rmse / errorUnit(architecture.output)) ** 2
        : Math.round(inputs.rows * (1 - accuracy));
    this.rows += inputs.rows;
  }
}
