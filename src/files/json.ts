import { readFileSync } from 'node:fs';
import { InputError, messageOf } from '../errors.js';
import { unreadable } from './failures.js';

export function readJson(path: string, revive?: (key: string, value: unknown) => unknown): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path)), revive);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw unreadable(path, error);
    throw new InputError(`${path} is not JSON: ${messageOf(error).replace(/\s+/g, ' ')}.`);
  }
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
