import { sequence } from '../arrays.js';
import { InputError } from '../errors.js';
import { Random } from '../random.js';
import { grouped } from '../text.js';
import { type Fault, parseFault } from './fault-syntax.js';
import type { Settings } from './options.js';

/** The rounds from one change of membership to the next. The first counts the absent as failed in round 0. */
export interface Epoch extends MembershipEvent {
  readonly present: Int32Array;
}

type Planned = Fault & { readonly flag: 'fail' | 'join'; readonly text: string };

/** Who is in the network, and when. Refuses a schedule that cannot happen. */
export function epochsOf(settings: Pick<Settings, 'nodes' | 'seed' | 'fail' | 'join'>): Epoch[] {
  const { nodes, seed } = settings;
  const faults = (['fail', 'join'] as const)
    .flatMap((flag) =>
      (settings[flag] ?? []).map((text): Planned => ({ ...(parseFault(text) as Fault), flag, text })),
    )
    .sort((a, b) => a.round - b.round);
  const all = sequence(nodes);
  if (faults.length === 0) return [{ round: 0, present: all, failed: [], joined: [] }];

  // A node whose first event is a join is absent until then.
  const isPresent = new Uint8Array(nodes).fill(1);
  for (const fault of faults.toReversed()) {
    if ('share' in fault) continue;
    if (fault.last >= nodes)
      throw refusal(fault, `names a node that is not there: they run from 0 to ${nodes - 1}`);
    isPresent.fill(Number(fault.flag === 'fail'), fault.first, fault.last + 1);
  }

  const random = new Random(seed, 'failures');
  let before = new Uint8Array(nodes).fill(1);
  return [...new Set([0, ...faults.map(({ round }) => round)])].map((round) => {
    for (const fault of faults) if (fault.round === round) apply(fault, isPresent, random);
    const present = all.filter((node) => isPresent[node]);
    if (present.length === 0)
      throw new InputError(
        `--fail and --join leave no node after round ${grouped(round)}. Keep at least one.`,
      );
    const gaining = (change: number): number[] => [
      ...all.filter((node) => isPresent[node] - before[node] === change),
    ];
    const epoch = { round, present, failed: gaining(-1), joined: gaining(1) };
    before = isPresent.slice();
    return epoch;
  });
}

function apply(fault: Planned, isPresent: Uint8Array, random: Random): void {
  if ('share' in fault) {
    const present = random.shuffle(sequence(isPresent.length).filter((node) => isPresent[node]));
    for (const node of present.subarray(0, Math.round(fault.share * present.length))) isPresent[node] = 0;
    return;
  }
  const joins = Number(fault.flag === 'join');
  for (let node = fault.first; node <= fault.last; node++) {
    if (isPresent[node] === joins)
      throw refusal(
        fault,
        `names node ${node}, which is ${joins ? 'already in' : 'not in'} the network by then`,
      );
    isPresent[node] = joins;
  }
}

function refusal({ flag, text }: Planned, cause: string): InputError {
  return new InputError(`--${flag} ${text} ${cause}.`);
}

/** Nodes that left and came after a round. */
export interface MembershipEvent {
  readonly round: number;
  readonly failed: readonly number[];
  readonly joined: readonly number[];
}
