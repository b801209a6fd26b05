/** Between checks the workers also pause about this often, for progress and for Ctrl-C. */
const PAUSE_MILLISECONDS = 250;

/** Learns how many rounds fit between two pauses. */
export class Pace {
  rounds = 1;

  note(rounds: number, milliseconds: number): void {
    if (rounds > 0) this.rounds = Math.ceil((rounds * PAUSE_MILLISECONDS) / milliseconds);
  }
}
