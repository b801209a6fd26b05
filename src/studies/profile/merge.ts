import { InputError } from '../../errors.js';
import { sliceAt, type TraceEvent } from '../../report/trace.js';
import type { Profile } from '../../results/profile.js';
import { alignClocks, type Clock } from './clocks.js';
import { type HostFolder, readHostFolder, readTrace } from './host-folder.js';

const FORMAT_VERSION = 1;
/** This many events make about 50 MB. Beyond it, only every second round is kept, or every third, and so on. */
const MOST_EVENTS = 500_000;

/** profile.json. All times are in seconds. */
export interface MergedProfile {
  readonly formatVersion: number;
  readonly settings: { readonly name: unknown; readonly of: unknown };
  readonly hosts: readonly (Profile & {
    readonly index: number;
    readonly rounds: number;
    readonly clock: Clock;
  })[];
  /** The one whose busiest worker computed longest. */
  readonly slowestHost: number;
}

export interface MergedHosts {
  readonly profile: MergedProfile;
  trace(mostEvents?: number): Iterable<TraceEvent>;
}

/** Puts together what some or all of a run's hosts saved. */
export async function mergeHosts(paths: readonly string[]): Promise<MergedHosts> {
  const folders: HostFolder[] = [];
  for (const path of paths) folders.push(await readHostFolder(path));
  folders.sort((a, b) => a.index - b.index);
  const clocks = clocksOf(folders);
  const hosts = folders.map(({ index, result }, i) => ({
    index,
    rounds: result.rounds,
    clock: { offset: clocks[i].offset / 1e6, error: clocks[i].error / 1e6 },
    ...result.profile,
  }));
  const computes = hosts.map(({ workers }) => Math.max(...workers.map(({ compute }) => compute)));
  const { name, of } = folders[0].result.settings;
  const slowestHost = hosts[computes.indexOf(Math.max(...computes))].index;
  return {
    profile: { formatVersion: FORMAT_VERSION, settings: { name, of }, hosts, slowestHost },
    trace: (mostEvents = MOST_EVENTS) => mergedEvents(folders, clocks, mostEvents),
  };
}

/** The offsets are in microseconds, and put the earliest host's start at 0. */
function clocksOf(folders: readonly HostFolder[]): Clock[] {
  const clocks = alignClocks(folders.map(({ gathers }) => gathers)).map((clock, i) => {
    const { path, index } = folders[i];
    if (index === folders[i - 1]?.index)
      throw new InputError(
        `${folders[i - 1].path} and ${path} are both host ${index}. Give one folder for each host.`,
      );
    if (clock) return clock;
    throw new InputError(
      `${path} is not from the same run as ${folders[0].path}. Give the folders of hosts that ran together.`,
    );
  });
  const earliest = Math.min(...clocks.map(({ offset }) => offset));
  return clocks.map(({ offset, error }) => ({ offset: offset - earliest, error }));
}

function* mergedEvents(
  folders: readonly HostFolder[],
  clocks: readonly Clock[],
  most: number,
): Iterable<TraceEvent> {
  const stride = Math.ceil(folders.reduce((sum, { events }) => sum + events, 0) / most);
  for (const [i, { path }] of folders.entries()) {
    for (const event of readTrace(path)) {
      const { ph, ts = 0, dur = 0, args } = event;
      if (ph === 'M') yield event;
      else if (((args?.round ?? 1) - 1) % stride === 0)
        yield { ...event, ...sliceAt(ts + clocks[i].offset, dur) };
    }
  }
}
