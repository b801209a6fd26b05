import { EXIT } from './exit-status.js';

/** Ctrl-C, SIGTERM and SIGHUP ask for an orderly stop. A second Ctrl-C or SIGTERM, a moment later, ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  let firstAt = Infinity;
  const interrupt = (): void => {
    // npm passes Ctrl-C on to a child that has had it already, so one key press can arrive twice.
    if (performance.now() - firstAt > 300) process.exit(EXIT.interrupted);
    firstAt = Math.min(firstAt, performance.now());
    controller.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  // A closing terminal and its shell each send one, and nobody is left to be impatient.
  process.on('SIGHUP', () => controller.abort());
  return controller.signal;
}
