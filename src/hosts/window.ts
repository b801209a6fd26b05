/** The window holds about this many seconds of mail, which is how long a heartbeat may have to queue behind it. */
const HORIZON_SECONDS = 2;

/**
 * How many bytes may be under way on a link: as many as it has lately delivered. So a quick network fills within a few
 * round trips, and a slow one is never so clogged that its host seems dead.
 */
export class Window {
  #delivered = 0;

  constructor(
    readonly least: number,
    readonly most: number,
  ) {}

  get bytes(): number {
    return Math.min(this.most, this.least + this.#delivered);
  }

  noteDelivered(bytes: number): void {
    this.#delivered += bytes;
  }

  noteTime(seconds: number): void {
    this.#delivered *= Math.exp(-seconds / HORIZON_SECONDS);
  }
}
