import { pathToFileURL } from 'node:url';
import { InputError, messageOf } from '../errors.js';
import { readSmallFile } from '../files/small-file.js';

/** The default export of a user's module, which must have these methods. `role` is what messages call it. */
export async function loadOwnModule<T>(
  path: string,
  role: string,
  needed: readonly string[] | ((exported?: object) => readonly string[]),
): Promise<T> {
  // Node would read a device such as /dev/zero without end.
  readSmallFile(path);
  const { default: exported } = await import(pathToFileURL(path).href).catch((error) => {
    throw new InputError(`Cannot load the ${role} ${path} as a JavaScript module: ${firstLine(error)}`);
  });
  const methods = typeof needed === 'function' ? needed(exported) : needed;
  const missing = methods.filter((method) => typeof exported?.[method] !== 'function');
  if (missing.length > 0)
    throw new InputError(
      `The default export of ${path} lacks ${missing.join(', ')}. It needs ${methods.join(', ')}.`,
    );
  return exported;
}

/** The module's path, with the line in it at which `error` arose, if it did. */
export function placeOfError(path: string, error: unknown): string {
  const line = String((error as Error)?.stack)
    .split(`${pathToFileURL(path).href}:`)[1]
    ?.match(/^\d+/)?.[0];
  return line ? `${path}:${line}` : path;
}

export function firstLine(error: unknown): string {
  return messageOf(error).split('\n')[0];
}
