import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shared } from '../../src/arrays.js';
import { linkModelOf } from '../../src/cluster/links.js';
import { Mailboxes } from '../../src/cluster/mailboxes.js';
import { placeNodes } from '../../src/cluster/placement.js';
import { buildGraph, TOPOLOGIES } from '../../src/graph/topologies.js';
import { findBackend } from '../../src/kernels/load.js';
import { Memory } from '../../src/kernels/memory.js';

test('occasional messages arrive in their round and are counted, and silence shows', () => {
  const memory = new Memory(findBackend());
  const cases = [
    fc.constantFrom(...TOPOLOGIES),
    fc.integer({ min: 1, max: 20 }),
    fc.nat(6),
    fc.constantFrom('node', 'link'),
  ];
  const property = fc.property(...cases, (topology, nodes, extraWorkers, per) => {
    const { graph } = buildGraph(topology, { nodes, seed: 1 });
    const workers = Math.min(nodes, 1 + extraWorkers);
    const placement = placeNodes(graph, new Float64Array(nodes).fill(1), workers);
    const plan = { per, size: 1, width: 1, occasional: true };
    const ends = Array.from(
      { length: workers },
      (_, worker) => new Mailboxes(memory, graph, placement, worker, plan, linkModelOf(graph, { seed: 1 })),
    );
    const common = shared(Float64Array, ends[0].sharedLength);
    for (const end of ends) end.connect(common);
    const endOf = (node) => ends[placement.workerOf[node]];
    const links = [...graph.neighbours].map((from, link) => ({
      from,
      to: graph.offsets.findLastIndex((offset) => offset <= link),
      message: per === 'link' ? link : from,
    }));

    const linkOf = (message) => links.findIndex((link) => link.message === message);

    let delivered = 0;
    for (let round = 1; round <= 5; round++) {
      const speaks = (message) => (message + round) % 3 === 0;
      for (const [message, from] of new Map(links.map(({ message, from }) => [message, from]))) {
        if (!speaks(message)) continue;
        endOf(from).outbox.set(endOf(from).slotOut(linkOf(message)), 0, 100 * message + round);
        endOf(from).send(endOf(from).slotOut(linkOf(message)));
      }
      for (const end of ends) end.post();
      for (const end of ends) end.collect();
      for (const { to, message } of links) {
        const slot = endOf(to).slotIn(linkOf(message));
        const heard = endOf(to).wasSent(slot) ? endOf(to).inbox.get(slot, 0) : 'silence';
        expect(heard).toBe(speaks(message) ? 100 * message + round : 'silence');
        delivered += Number(speaks(message));
      }
    }
    expect(ends.reduce((sum, end) => sum + end.messages, 0)).toBe(delivered);
  });
  fc.assert(property);
});
