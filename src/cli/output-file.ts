import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { InputError, RunError } from '../errors.js';
import { type Content, writeAtomically } from '../files/atomic-write.js';
import { causeOf } from '../files/failures.js';
import { isCoppiceFile, isOutputName, isSameFile } from '../files/output-files.js';
import { STANDARD_INPUT } from '../files/standard-input.js';

/** The one file that a command writes. It is checked when it is named, so that a refusal comes before the work. */
export class OutputFile {
  /** A link is followed, and stays a link. */
  readonly #target: string;

  constructor(path: string, flag: string, inputs: readonly string[]) {
    if (path === STANDARD_INPUT) throw new InputError(`${flag} needs the path of a file, which - is not.`);
    const refusal = (cause: string): InputError => new InputError(`Cannot write ${path}: ${cause}.`);
    if (inputs.some((input) => isSameFile(input === STANDARD_INPUT ? '/dev/stdin' : input, path)))
      throw refusal(`it is an input, and would be replaced. Choose another ${flag}`);
    // Renaming a draft over a device or a pipe would remove it.
    if (path.endsWith('/') || (existsSync(path) && !statSync(path).isFile()))
      throw refusal(`it is a folder, a device or a pipe. Give ${flag} the path of a file`);
    this.#target = existsSync(path) ? realpathSync(path) : path;
    const [folder, name] = [dirname(this.#target), basename(this.#target)];
    try {
      accessSync(`${folder}/`, constants.W_OK);
    } catch (error) {
      throw refusal(causeOf(error));
    }
    if (isOutputName('run', name) && isCoppiceFile(folder, name))
      throw refusal(`it is part of a saved run. Choose another ${flag}`);
  }

  /** Any earlier file stands until the new one is whole. */
  async write(content: Content | AsyncIterable<string>): Promise<void> {
    try {
      await writeAtomically(this.#target, content);
    } catch (error) {
      // A bad row or Ctrl-C, while the content is being made, is no failure to write.
      const { cause } = error as RunError;
      const isContents =
        cause instanceof InputError || cause instanceof RunError || (cause as Error).name === 'AbortError';
      throw isContents ? cause : error;
    }
  }
}
