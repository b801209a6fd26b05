import type { Examples } from '../../data/table.js';
import { type Architecture, unitsOf } from '../../model/architecture.js';
import { rawOutputs } from '../../model/outputs.js';
import { errorUnit, inTargetUnits, scoresOf } from '../../model/scores.js';
import { betaIn } from '../../results/betas.js';
import type { OnlineScores } from '../../results/result.js';

/** The running score of predictions, each made before its row was learnt. */
export class Forecasts {
  readonly #architecture: Architecture;

  /** `loss` is the mistakes so far, or the squared error. */
  constructor(
    architecture: Architecture,
    public rows = 0,
    public loss = 0,
  ) {
    this.#architecture = architecture;
  }

  get scores(): Pick<OnlineScores, 'error' | 'rmse'> {
    const mean = this.loss / this.rows;
    const { output } = this.#architecture;
    return output.classes ? { error: mean } : { rmse: Math.sqrt(mean) * errorUnit(output) };
  }

  /** `beta` is M × L; before any row it is 0. */
  score({ inputs, targets }: Examples, beta?: Float64Array): void {
    const { output } = this.#architecture;
    const [outputs, units] = [output.scale.length, unitsOf(this.#architecture)];
    const weights = betaIn(beta ?? new Float64Array(outputs * units), 0, outputs, units);
    const answers = inTargetUnits(output, rawOutputs(this.#architecture, weights, inputs));
    const { accuracy, rmse = 0 } = scoresOf(output, targets, answers);
    this.loss +=
      accuracy === undefined
        ? inputs.rows * (rmse / errorUnit(output)) ** 2
        : Math.round(inputs.rows * (1 - accuracy));
    this.rows += inputs.rows;
  }
}
