import { execFileSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const ask = (python, code) => execFileSync(python, ['-c', code], { encoding: 'utf8' }).trim();

/** The interpreter itself, so that no version manager's launcher is timed with the peer. */
export const PYTHON = ask(process.env.PYTHON ?? 'python3', 'import sys; print(sys.executable)');

export const numpyVersion = () => ask(PYTHON, 'import numpy; print(numpy.__version__)');

export const peerPath = (name) => fileURLToPath(new URL(`peers/${name}`, import.meta.url));

export function plainEnvironment(threads) {
  const environment = {
    ...process.env,
    OPENBLAS_NUM_THREADS: String(threads),
    OMP_NUM_THREADS: String(threads),
  };
  // The first two would keep OpenBLAS from its best kernels; the last has Node parse certificates as it starts.
  for (const name of ['OPENBLAS_CORETYPE', 'OPENBLAS_L2_SIZE', 'NODE_EXTRA_CA_CERTS'])
    delete environment[name];
  return environment;
}

/** A peer that stays up, and answers each line of JSON with another. */
export function startPeer(script, args, threads) {
  const options = { env: plainEnvironment(threads), stdio: ['pipe', 'pipe', 'inherit'] };
  const child = spawn(PYTHON, [peerPath(script), ...args], options);
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    async call(...request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { value, done } = await answers.next();
      if (done) throw new Error(`${script} ended early.`);
      return JSON.parse(value);
    },
    close: () => child.stdin.end(),
  };
}
