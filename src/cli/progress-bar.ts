import { createRequire } from 'node:module';
import type { SingleBar } from 'cli-progress';
import type { Progress } from '../options/hooks.js';
import { grouped, rounded } from '../text.js';

/** A bar on stderr, drawn only on a terminal and cleared when the run ends. */
export class ProgressBar {
  #bar?: SingleBar;

  show(progress: Progress): void {
    if (!process.stderr.isTTY) return;
    const { round, rounds } = progress;
    const endless = rounds === Infinity;
    const text = `round ${grouped(round)}${endless ? '' : ` of ${grouped(rounds)}`}, ${stateOf(progress)}`;
    if (this.#bar) {
      this.#bar.update(round, { text });
      return;
    }
    const { SingleBar, Presets }: typeof import('cli-progress') = createRequire(import.meta.url)(
      'cli-progress',
    );
    this.#bar = new SingleBar(
      {
        format: endless ? '{text}' : '{bar} {text}',
        barsize: 24,
        stream: process.stderr,
        clearOnComplete: true,
        linewrap: true,
      },
      Presets.shades_classic,
    );
    this.#bar.start(rounds, round, { text });
  }

  clear(): void {
    this.#bar?.stop();
  }
}

function stateOf({ loss, error, rmse, distance, disagreement }: Progress): string {
  const online = Object.entries({ loss, error, RMSE: rmse }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name} ${rounded(value, 4)}`,
  );
  if (online.length > 0) return online.join(', ');
  return distance === undefined ? `disagreement ${rounded(disagreement)}` : `distance ${rounded(distance)}`;
}
