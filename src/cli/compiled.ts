import { existsSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/** Where the build keeps V8's bytecode for a bundle. */
export const bytecodeOf = (bundle: string): string => `${bundle}.bytecode`;

/**
 * A bundle as a function of `require`, its path, its folder and `import`, which a script made here cannot call itself. V8 takes
 * the saved bytecode if its version and flags are those of the build, and otherwise compiles as usual.
 */
export function compiled(bundle: string, saved = existsSync(bytecodeOf(bundle))): Script {
  const source = `(function (require, __filename, __dirname, importModule) {${readFileSync(bundle, 'utf8')}\n})`;
  return new Script(source, {
    filename: bundle,
    cachedData: saved ? readFileSync(bytecodeOf(bundle)) : undefined,
  });
}
