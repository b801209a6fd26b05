import { InputError, messageOf } from '../errors.js';
import { readSmallFile } from './small-file.js';

export function readJson(path: string, revive?: (key: string, value: unknown) => unknown): unknown {
  const text = new TextDecoder().decode(readSmallFile(path));
  try {
    return JSON.parse(text, revive);
  } catch (error) {
    throw new InputError(`${path} is not JSON: ${messageOf(error).replace(/\s+/g, ' ')}.`);
  }
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
