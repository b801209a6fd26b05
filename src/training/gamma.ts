import { rounded } from '../text.js';
import type { Logger } from './hooks.js';

/** The default γ, as a share of its bound. The paper's choices lie between 0.84 and 0.95. */
const SHARE_OF_BOUND = 0.9;

export function gammaBound(maxDegree: number): string {
  return `1/d_max = 1/${rounded(maxDegree, 6)} = ${rounded(1 / maxDegree, 4)}`;
}

/** The user's γ, else the paper's where this graph allows it, else one that follows d_max. */
export function chooseGamma(maxDegree: number, given?: number, papers?: number, logger?: Logger): number {
  if (given !== undefined) {
    if (given >= 1 / maxDegree) {
      logger?.warn(
        `--gamma ${rounded(given, 4)} is not below ${gammaBound(maxDegree)}, so the run may diverge.`,
      );
    }
    return given;
  }
  if (papers !== undefined && papers < 1 / maxDegree) return papers;
  const gamma = SHARE_OF_BOUND / (maxDegree || 1);
  if (papers !== undefined) {
    logger?.info(
      `γ is ${rounded(gamma)}, not the paper's ${rounded(papers)}, to stay below ${gammaBound(maxDegree)}.`,
    );
  }
  return gamma;
}
