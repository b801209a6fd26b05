import { createRequire } from 'node:module';
import type { SingleBar } from 'cli-progress';
import { grouped, rounded } from '../text.js';
import type { Progress } from '../training/hooks.js';

/** A bar on stderr, drawn only on a terminal and cleared when the run ends. */
export class ProgressBar {
  #bar?: SingleBar;

  show({ round, rounds, disagreement, distance }: Progress): void {
    if (!process.stderr.isTTY) return;
    const state =
      distance === undefined ? `disagreement ${rounded(disagreement)}` : `distance ${rounded(distance)}`;
    const text = `round ${grouped(round)} of ${grouped(rounds)}, ${state}`;
    if (this.#bar) {
      this.#bar.update(round, { text });
      return;
    }
    const { SingleBar, Presets }: typeof import('cli-progress') = createRequire(import.meta.url)(
      'cli-progress',
    );
    this.#bar = new SingleBar(
      { format: '{bar} {text}', barsize: 24, stream: process.stderr, clearOnComplete: true, linewrap: true },
      Presets.shades_classic,
    );
    this.#bar.start(rounds, round, { text });
  }

  clear(): void {
    this.#bar?.stop();
  }
}
