import type { Graph } from '../graph/types.js';
import { hopSeconds, RoundClock } from './clocks.js';
import type { LinkTimes } from './link-times.js';
import type { LinkModel } from './links.js';
import type { WorkerMail } from './worker-mail.js';

/** One worker's share of the simulated seconds that a job's rounds have taken. */
export interface JobClock {
  secondsAt(round: number): number;
}

/** For a solver whose nodes all send in every round. Only one worker needs it. */
export function clockOfRounds(
  links: LinkModel,
  times: LinkTimes,
  { round: firstRound, messageBytes }: WorkerMail,
  startRound: number,
): JobClock {
  if (links.isAsynchronous) return { secondsAt: (round) => (round - firstRound) * times.timing.compute };
  const clock = new RoundClock(links, times);
  let reached = startRound;
  function runTo(round: number): number {
    while (reached < round) {
      clock.exchange(++reached, messageBytes);
      clock.compute(reached);
    }
    return clock.seconds;
  }
  // A resumed job goes over the earlier rounds again, so a checkpoint need not hold each node's time.
  const before = runTo(firstRound);
  return { secondsAt: (round) => runTo(round) - before };
}

/** For a solver with one message under way at a time. Each worker adds up the hops that its own nodes begin. */
export function clockOfHops(graph: Graph, times: LinkTimes, mail: WorkerMail): JobClock {
  let seconds = 0;
  mail.onHop = ({ from, to }) => {
    seconds += hopSeconds(graph, times, from, to, mail.messageBytes);
  };
  return { secondsAt: () => seconds };
}
