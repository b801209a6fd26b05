import type { Traffic } from '../cluster/traffic.js';
import { type FrameReader, type FrameWriter, type Signal, signalIn } from './frames.js';
import type { Window } from './window.js';

/** A frame counts as this much more than its length, so that small ones are bounded in number too. */
const OVERHEAD_BYTES = 1024;
/** The writer asks for a receipt this many times in each window, so that it seldom has to stop. */
const QUERIES_PER_WINDOW = 4;

const weightOf = (frame: Uint8Array): number => frame.length + OVERHEAD_BYTES;

/**
 * Carries messages to and from one other host, whole, in order and once, over a server that may drop any frame.
 *
 * A frame is kept until the other host has confirmed it. Nothing is sent again on a guess, which would flood a slow
 * network. The writer asks instead, now and then and whenever it falls idle. Its query travels behind its frames, so a reader that lacks
 * any of them by then knows that they are lost.
 */
export class Link {
  /** Counts each frame once, however often it is sent. */
  readonly sent: Traffic = { messages: 0, bytes: 0 };
  readonly #publish: (frame: Uint8Array) => void;
  readonly #window: Window;
  /** The frames from number `#confirmed` on, of which those below `#published` are under way. */
  #frames: Uint8Array[] = [];
  #confirmed = 0;
  #published = 0;
  #bytesUnderWay = 0;
  #bytesSinceQuery = 0;
  /** Rises whenever frames are sent again, so that answers to earlier queries do not have them sent once more. */
  #attempt = 0;
  #isIdle = true;
  #isClosed = false;

  constructor(
    readonly writer: FrameWriter,
    readonly reader: FrameReader,
    window: Window,
    publish: (frame: Uint8Array) => void,
  ) {
    this.#window = window;
    this.#publish = publish;
  }

  get hasBacklog(): boolean {
    return !this.#isClosed && this.#published < this.writer.written;
  }

  /** Whether the other host has all that was sent, or needs no more. */
  get isFlushed(): boolean {
    return this.#isClosed || this.#frames.length === 0;
  }

  send(message: Uint8Array): void {
    for (const frame of this.writer.split(message)) {
      this.#frames.push(frame);
      this.sent.messages++;
      this.sent.bytes += frame.length;
    }
    this.#fillWindow();
  }

  /** Returns false if the frame is damaged or from another sender. */
  receive(frame: Uint8Array): boolean {
    const signal = signalIn(this.reader.subject, frame);
    if (signal) this.#obey(signal);
    return signal !== undefined || this.reader.take(frame);
  }

  /** Call this whenever this host begins to listen, since frames in either direction may have been lost. */
  resume(): void {
    this.#signal('listening', this.reader.read);
    this.#sendAgain();
  }

  /** Call this at a steady pace, with the time between calls. */
  tick(seconds: number): void {
    this.#window.noteTime(seconds);
    if (this.#isIdle) this.query();
    this.#isIdle = true;
  }

  /** Asks what has come of the frames under way. */
  query(): void {
    this.#bytesSinceQuery = 0;
    if (!this.isFlushed) this.#signal('query', this.#published, this.#attempt);
  }

  confirm(): void {
    this.#signal('receipt', this.reader.read);
  }

  /** Stops sending to a host that has left. What it sent can still be read. */
  close(): void {
    this.#isClosed = true;
  }

  #obey({ kind, count, attempt }: Signal): void {
    if (kind === 'query') {
      if (count > this.reader.read) this.#signal('loss', this.reader.read, attempt);
      else this.confirm();
      return;
    }
    for (const frame of this.#frames.splice(0, Math.max(0, count - this.#confirmed))) {
      this.#window.noteDelivered(weightOf(frame));
      if (this.#confirmed++ < this.#published) this.#bytesUnderWay -= weightOf(frame);
    }
    this.#published = Math.max(this.#published, this.#confirmed);
    if (kind === 'listening' || (kind === 'loss' && attempt === this.#attempt)) this.#sendAgain();
    else this.#fillWindow();
  }

  #sendAgain(): void {
    this.#attempt++;
    this.#published = this.#confirmed;
    this.#bytesUnderWay = 0;
    this.#fillWindow();
  }

  #fillWindow(): void {
    while (this.hasBacklog && this.#bytesUnderWay < this.#window.bytes) {
      const frame = this.#frames[this.#published++ - this.#confirmed];
      this.#bytesUnderWay += weightOf(frame);
      this.#isIdle = false;
      this.#publish(frame);
      this.#bytesSinceQuery += weightOf(frame);
      if (this.#bytesSinceQuery >= this.#window.bytes / QUERIES_PER_WINDOW) this.query();
    }
  }

  #signal(kind: Signal['kind'], count: number, attempt = 0): void {
    this.#publish(this.writer.signal({ kind, count, attempt }));
  }
}
