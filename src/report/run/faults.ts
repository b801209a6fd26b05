import type { Result } from '../../results/result.js';
import { counted, grouped, namedNodes, nodeRanges } from '../../text.js';
import type { Section } from '../page.js';

const MOST_EVENTS = 200;
const MOST_RANGES = 100;

/** Names the nodes that failed and did not come back. */
export function absenceNotice({ events = [] }: Result): string | undefined {
  const absent = new Set<number>();
  for (const { failed, joined } of events) {
    for (const node of failed) absent.add(node);
    for (const node of joined) absent.delete(node);
  }
  if (absent.size === 0) return undefined;
  return `The run ended without ${namedNodes([...absent])}. The faults are listed below, with their rounds.`;
}

/** Which nodes failed and joined, and when. The summary has room for only the first few. */
export function faultSections({ events = [] }: Result): Section[] {
  if (events.length === 0) return [];
  const rows = events
    .slice(0, MOST_EVENTS)
    .map(({ round, failed, joined }) => [
      round === 0 ? '0, at the start' : grouped(round),
      ...[failed, joined].map((nodes) => nodeRanges(nodes, MOST_RANGES)),
    ]);
  const left = events.length - rows.length;
  return [
    {
      heading: 'Faults',
      blocks: [
        { header: ['After round', 'Nodes that failed', 'Nodes that joined'], rows },
        left > 0 ? `result.json has ${counted(left, 'later fault')} too.` : undefined,
      ],
    },
  ];
}
