/** Between checks the workers also pause about this often, for progress and for Ctrl-C. */
const SLICE_MILLISECONDS = 250;

/** Learns how many rounds fill a slice of time. */
export class Pace {
  slice = 1;
  #round = 0;

  async timed<T>(round: number, advance: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await advance();
    this.slice = Math.ceil(((round - this.#round) * SLICE_MILLISECONDS) / (performance.now() - start)) || 1;
    this.#round = round;
    return result;
  }
}
