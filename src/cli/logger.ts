import { createRequire } from 'node:module';
import type { Logger } from '../logger.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
type LogLevel = (typeof LOG_LEVELS)[number];

/** Logs to stderr: JSON lines for scripts, else plain ones. Most runs log nothing, and so never load pino. */
export function createLogger(level: LogLevel, json: boolean): Logger {
  let logger: Logger | undefined;
  const at = (wanted: keyof Logger) => (message: string) => {
    if (LOG_LEVELS.indexOf(wanted) < LOG_LEVELS.indexOf(level)) return;
    logger ??= openPino(level, json);
    logger[wanted](message);
  };
  return { debug: at('debug'), info: at('info'), warn: at('warn') };
}

function openPino(level: LogLevel, json: boolean): Logger {
  const require = createRequire(import.meta.url);
  const pino: typeof import('pino') = require('pino');
  const stream = json
    ? process.stderr
    : require('pino-pretty')({
        destination: 2,
        sync: true,
        ignore: 'time',
        colorize: process.stderr.isTTY === true,
      });
  return pino.pino({ level, base: null }, stream);
}
