// What hosts tell each other first whenever they meet, and how they then go on. All of them work that out alike.

import { InputError } from '../errors.js';
import { grouped } from '../text.js';

/** A point that a host's checkpoint holds. */
export interface SavedPoint {
  /** It is the same on all the hosts that saved it together. The start of the run has none. */
  readonly id?: string;
  readonly round: number;
  /** The hosts that took part then. */
  readonly members: readonly number[];
}

export interface Greeting {
  /** A host has only its files, or has a checkpoint, or is amid the run. */
  readonly stage: 'new' | 'saved' | 'running';
  /** A random id that tells runs of one name apart. A new host proposes one. */
  readonly run: string;
  /** The newest first. */
  readonly saved?: readonly SavedPoint[];
  /** Whether a host that has a checkpoint could also read its files again. */
  readonly hasFiles?: boolean;
  /** Whether a running host can tell a new one what was agreed about the files. */
  readonly hasTranscript?: boolean;
  /** A running host's step, which a search may have chosen. */
  readonly step?: number | string;
}

export interface Beginning {
  readonly run: string;
  /**
   * The hosts start from their files, or from a snapshot that they all have, or each from where it stands, as after a
   * change of membership.
   */
  readonly from: 'files' | 'snapshot' | 'change';
  readonly snapshotId?: string;
  /** The hosts that come into a run that is under way. */
  readonly newcomers: readonly number[];
  readonly step?: Greeting['step'];
}

interface Meeting {
  readonly name: string;
  readonly index: number;
  readonly members: readonly number[];
  /** Whether the run goes on when hosts are lost. */
  readonly continues: boolean;
  readonly isMasked?: boolean;
}

/** `all` has each member's greeting. Only a host that does not fit a run under way is refused, and never the run. */
export function beginningOf(all: readonly Greeting[], meeting: Meeting): Beginning {
  const { index, members } = meeting;
  const own = all[members.indexOf(index)];
  const first = all.findIndex(({ stage }) => stage === 'running');
  if (first < 0) return beginningAtRest(all, meeting);
  const { run, step } = all[first];
  if (own.stage !== 'running' && meeting.isMasked)
    throw new InputError(
      `The run ${meeting.name} has gone on without host ${index}, and a masked run takes no host back: a total with it and one without would give away its numbers.`,
    );
  if (own.stage !== 'new' && own.run !== run) throw otherRun(meeting, members[first], index);
  if (own.stage === 'new' && !all.some(({ hasTranscript }) => hasTranscript))
    throw new InputError(
      `The run ${meeting.name} goes on from checkpoints, and host ${index} has none. Resume its folder, or start all the hosts again.`,
    );
  return { run, step, from: 'change', newcomers: members.filter((_, i) => all[i].stage !== 'running') };
}

function beginningAtRest(all: readonly Greeting[], meeting: Meeting): Beginning {
  const { name, members, continues } = meeting;
  const [{ run }] = all;
  const lacking = all.findIndex(({ stage }) => stage === 'new');
  const odd = all.findIndex((other) => other.run !== run);
  if (lacking >= 0 || odd >= 0) {
    // Hosts that were killed before their first snapshot have nothing to lose.
    const keeper = all.findIndex(
      ({ stage, saved = [], hasFiles }) => stage === 'saved' && (!hasFiles || saved[0].id !== undefined),
    );
    if (keeper < 0) return { run: all[Math.max(0, lacking)].run, from: 'files', newcomers: [] };
    if (lacking < 0) throw otherRun(meeting, members[0], members[odd]);
    throw new InputError(
      `Host ${members[keeper]} resumes the run ${name}, and host ${members[lacking]} starts it anew. Resume it on all the hosts, or start all again with --force.`,
    );
  }

  const points = all.map(({ saved = [] }) => saved);
  const common = points[0].find(({ id }) => points.every((own) => own.some((point) => point.id === id)));
  if (common?.members.join() === members.join())
    return { run, from: 'snapshot', snapshotId: common.id, newcomers: [] };
  if (continues) return { run, from: 'change', newcomers: [] };
  const rounds = points.map(([{ round }], i) => `host ${members[i]} has round ${grouped(round)}`);
  throw new InputError(
    `The checkpoints of ${name} have no snapshot of all its hosts in common: ${rounds.join(', ')}. ` +
      'Resume the folders that were written last. On split rows, --on-loss continue goes on from these.',
  );
}

function otherRun({ name }: Meeting, one: number, other: number): InputError {
  return new InputError(
    `Hosts ${one} and ${other} are of different runs, both named ${name}. Resume the folders of one run.`,
  );
}
