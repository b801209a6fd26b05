import { EXIT } from './exit-status.js';

/** Ctrl-C asks for an orderly stop. A second, a moment later, ends the process. */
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
  return controller.signal;
}
