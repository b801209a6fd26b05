/** The part of a pino logger, or of `console`, that Coppice uses. */
export interface Logger {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
}

/** Says each thing once, for work that meets the same data many times. */
export function once(say: (message: string) => void): (message: string) => void {
  const told = new Set<string>();
  return (message) => {
    if (!told.has(message)) say(message);
    told.add(message);
  };
}
