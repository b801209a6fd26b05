// Two masked totals over different hosts would give away the numbers of the hosts that differ.

import { RunError } from '../../errors.js';
import type { Hosts } from '../../hosts/hosts.js';
import { counted } from '../../text.js';
import type { RunningPart } from './part.js';

/** Decides whether a masked run may go on after a change of hosts. */
export class OpenedTotals {
  /** The hosts over which this one has seen a total, if it has. */
  #members?: string;

  /** `parts` are the jobs that the hosts `before` ran. */
  async requireSafeChange(
    hosts: Hosts,
    parts: readonly RunningPart[],
    before: readonly number[],
    colluders: number,
  ): Promise<void> {
    for (const { coordinator } of parts)
      if (await coordinator.hasSeenTotal()) this.#members ??= before.join();
    const { members } = hosts;
    const hasOtherTotal = this.#members !== undefined && this.#members !== members.join();
    if ((await hosts.gather(hasOtherTotal, 'totals seen')).includes(true))
      throw new RunError(
        "A host was lost after a total was known, and a second total would give away that host's numbers. Run again when it is back.",
      );
    if (members.length < colluders + 2)
      throw new RunError(
        `A host was lost, and masks need ${counted(colluders + 2, 'host')} to hide each other. Run again when it is back.`,
      );
  }
}
