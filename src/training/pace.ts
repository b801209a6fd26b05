/** Between checks the workers also pause about this often, for progress and for Ctrl-C. */
const SLICE_MILLISECONDS = 250;

/** Learns how many rounds fill a slice of time. */
export class Pace {
  slice = 1;

  async timed<T>(rounds: number, advance: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await advance();
    if (rounds > 0) this.slice = Math.ceil((rounds * SLICE_MILLISECONDS) / (performance.now() - start));
    return result;
  }
}
