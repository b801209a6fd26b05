import { readFileSync } from 'node:fs';
import { InputError, messageOf } from '../errors.js';
import { unreadable } from './failures.js';

export function readJson(path: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw unreadable(path, error);
    throw new InputError(`${path} is not JSON: ${messageOf(error).replace(/\s+/g, ' ')}.`);
  }
}
