import { createRequire } from 'node:module';
import { basename } from 'node:path';
import type { SingleBar } from 'cli-progress';
import type { Progress } from '../options/hooks.js';
import { grouped, rounded } from '../text.js';

/** A bar on stderr, drawn only on a terminal and cleared when the run ends. */
export class ProgressBar {
  #bar?: SingleBar;

  show(progress: Progress): void {
    if (!process.stderr.isTTY) return;
    const { reading, trips, bound = Infinity } = progress;
    // Notices come between passes, so each pass has a bar of its own.
    if (reading && reading.rows === reading.of) this.clear();
    else if (reading) {
      const { file, pass, rows, of = Infinity } = reading;
      this.#draw(rows, of, `pass ${pass} over ${basename(file)}, row ${outOf(rows, of)}`);
    } else if (trips !== undefined)
      this.#draw(
        trips,
        Infinity,
        `trip ${grouped(trips)}${bound < 1 ? `, distance at most ${rounded(bound)}` : ''}`,
      );
    else
      this.#draw(
        progress.round,
        progress.rounds,
        `${progress.trial ? `trial ${progress.trial} of the step, ` : ''}round ${outOf(progress.round, progress.rounds)}, ${stateOf(progress)}`,
      );
  }

  /** For work of many runs, of which the one under `solver` has last been heard from. */
  showRuns(ended: number, runs: number, solver: string, { round }: Progress): void {
    if (process.stderr.isTTY)
      this.#draw(ended, runs, `${outOf(ended, runs)} runs, ${basename(solver)} at round ${grouped(round)}`);
  }

  clear(): void {
    this.#bar?.stop();
    this.#bar = undefined;
  }

  #draw(done: number, total: number, text: string): void {
    if (this.#bar) {
      if (total !== this.#bar.getTotal()) this.#bar.setTotal(total);
      this.#bar.update(done, { text });
      return;
    }
    const { SingleBar, Presets }: typeof import('cli-progress') = createRequire(import.meta.url)(
      'cli-progress',
    );
    this.#bar = new SingleBar(
      {
        format: total === Infinity ? '{text}' : '{bar} {text}',
        barsize: 24,
        stream: process.stderr,
        clearOnComplete: true,
        linewrap: true,
      },
      Presets.shades_classic,
    );
    this.#bar.start(total, done, { text });
  }
}

function outOf(done: number, total: number): string {
  return total === Infinity ? grouped(done) : `${grouped(done)} of ${grouped(total)}`;
}

function stateOf({ loss, error, rmse, distance, disagreement }: Progress): string {
  const online = Object.entries({ loss, error, RMSE: rmse }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name} ${rounded(value, 4)}`,
  );
  if (online.length > 0) return online.join(', ');
  return distance === undefined ? `disagreement ${rounded(disagreement)}` : `distance ${rounded(distance)}`;
}
