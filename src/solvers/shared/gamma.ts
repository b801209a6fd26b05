import { rounded } from '../../text.js';
import type { Parameter } from '../solver.js';

/** The default γ, as a share of its bound. The paper's choices lie between 0.84 and 0.95. */
const SHARE_OF_BOUND = 0.9;

function boundOf(maxDegree: number): string {
  return `1/d_max = 1/${rounded(maxDegree, 6)} = ${rounded(1 / maxDegree, 4)}`;
}

/** The user's γ, else the paper's where this graph allows it, else one that follows d_max. */
export const GAMMA: Parameter = {
  help: "DC-ELM's step γ; stable below 1/d_max",
  expects: 'a number above 0',
  accepts: (gamma) => gamma > 0,
  choose({ given, preset, maxDegree }, logger) {
    const bound = boundOf(maxDegree);
    if (given !== undefined) {
      if (given >= 1 / maxDegree)
        logger?.warn(`--gamma ${rounded(given, 4)} is not below ${bound}, so the run may diverge.`);
      return given;
    }
    if (preset !== undefined && preset < 1 / maxDegree) return preset;
    const gamma = SHARE_OF_BOUND / (maxDegree || 1);
    if (preset !== undefined)
      logger?.info(`γ is ${rounded(gamma)}, not the paper's ${rounded(preset)}, to stay below ${bound}.`);
    return gamma;
  },
  blame: (gamma, maxDegree) =>
    `with γ = ${rounded(gamma, 4)}. ${gamma < 1 / maxDegree ? 'At this --c, rounding has swamped the step. Lower it.' : `Keep --gamma below ${boundOf(maxDegree)}.`}`,
};
