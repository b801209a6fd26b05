/** A mistake in what the user gave. Its message is one line: the place, the cause and the fix. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

/** A run that was asked for properly but could not be completed. */
export class RunError extends Error {
  override readonly name: string = 'RunError';
}

/** A failure whose message already names its node. */
export class NodeError extends RunError {
  override readonly name = 'NodeError';
}

/** A library's message as one short line, since it may quote much of a damaged file. */
export function briefMessageOf(error: unknown): string {
  return messageOf(error).replace(/\s+/g, ' ').slice(0, 200);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
