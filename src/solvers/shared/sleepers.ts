import type { Block } from '../../kernels/block.js';
import type { Mail, Site } from '../site.js';

/** Gives the nodes that are asleep their rows from `before`, since the kernels step all of a worker's nodes at once. */
export function putBackSleepers({ nodes, links }: Site, mail: Mail, rows: Block, before: Block): void {
  if (!links.hasSleepers) return;
  nodes.forEach((node, local) => {
    if (!mail.isAwake(node)) rows.row(local).set(before.row(local));
  });
}
