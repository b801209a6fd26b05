import { InputError } from '../errors.js';
import { decode, encode } from './encoding.js';

/**
 * What the hosts told each other while they planned a run: the answer to each call, which all of them got. A host that
 * comes back plans the run again in the usual way, and is given these answers, so the others need not read their files.
 */
export class Transcript {
  /** Of the calls so far. */
  #calls = 0;

  /** Encoded, since those who asked may change the values. */
  constructor(readonly answers: Uint8Array[] = []) {}

  /** Gives the recorded answer to the next call, or else makes the call and records that. */
  async answer<T>(call: () => Promise<T>): Promise<T> {
    const place = this.#calls++;
    if (place < this.answers.length) return decode(this.answers[place]) as T;
    const answer = await call();
    this.answers.push(encode(answer));
    return answer;
  }
}

/** A host that comes back must say what it said before, or the recorded answers do not fit its rows. */
export function requireUnchanged(said: unknown, saidBefore: unknown, index: number): void {
  if (Buffer.compare(encode(said), encode(saidBefore)) === 0) return;
  throw new InputError(
    `The run is under way, and host ${index} began it with other files or options. Start this host as it was started then.`,
  );
}
