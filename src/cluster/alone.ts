// The models that nodes would have if each trained alone. They are only observed: no node learns from them.

import { RunError } from '../errors.js';
import type { Site } from '../solvers/site.js';

/** A node's weights, as M × L, or why it has none. */
export interface AloneFit {
  readonly node: number;
  readonly model?: Float64Array;
  readonly failure?: string;
}

/** Each local node minimises its own loss, with the whole penalty. */
export function trainAlone(site: Site, c: number): AloneFit[] {
  const { kernels, features, nodes } = site;
  return Array.from(nodes, (node, local) => {
    try {
      return kernels.memory.scoped(() => {
        const beta = kernels.memory.block(features.outputs, features.size);
        site.objective(local).minimise(1 / c, beta);
        return { node, model: beta.store() };
      });
    } catch (error) {
      // One site's rows may be singular at a C that suits all the rows, which must not cost the run its result.
      if (error instanceof RunError) return { node, failure: error.message };
      throw error;
    }
  });
}
