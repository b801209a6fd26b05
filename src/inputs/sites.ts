import { sharedCopy } from '../arrays.js';
import type { Hosting } from '../cluster/placement.js';
import { rowsByOwner } from '../data/partition.js';

/** A test row that is no site's, such as one of `--test`. */
export const NO_OWNER = -1;
/** A test row that is some site's, in a run of a release that did not note whose. */
export const UNKNOWN_OWNER = -2;

/** Where nodes stand for sites, such as files or the values of a column, each has test rows of its own. */
export interface Sites {
  /** The node of each test row, or a number below 0. */
  readonly testOwner: Int32Array;
  /** Each node's file or value. It is empty where there is none, or where another host has the node. */
  readonly names: readonly string[];
  /** The nodes that have left for good, with all their rows. */
  readonly dropped?: readonly number[];
}

/** A host's own sites, by their numbers in the whole network. */
export function sitesOnHost({ testOwner, names }: Sites, { index, starts }: Hosting): Sites {
  const first = starts[index];
  return {
    testOwner: sharedCopy(testOwner.map((node) => (node < 0 ? NO_OWNER : first + node))),
    names: Array.from({ length: starts[starts.length - 1] }, (_, node) => names[node - first] ?? ''),
  };
}

/** The test rows of each of these nodes that has any, in the nodes' order. */
export function testRowsByNode(sites: Sites | undefined, nodes: Int32Array): Map<number, Int32Array> {
  if (!sites) return new Map();
  const found = rowsByOwner(sites.testOwner);
  return new Map(
    Array.from(
      nodes.filter((node) => found.has(node)),
      (node) => [node, found.get(node) as Int32Array],
    ),
  );
}
