import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { norm } from '../dist/src/arrays.js';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Calls each contender in turn, `turns` times over, so that a busy moment falls on all alike.
 * Each returns its own time. A ratio is the median of the turns' ratios.
 */
export async function interleave(contenders, turns) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let turn = 0; turn < turns; turn++) {
    for (const [name, time] of Object.entries(contenders)) times[name].push(await time());
  }
  return {
    time: (name) => median(times[name]),
    speedUp: (name, peer) =>
      `${median(times[name].map((time, turn) => times[peer][turn] / time)).toFixed(2)}×`,
  };
}

export async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1e3;
}

export function requireAgreement(name, actual, expected, tolerance = 1e-8) {
  const error = norm(actual, expected) / norm(expected);
  if (!(error < tolerance)) throw new Error(`${name} disagrees with Coppice, by ${error}.`);
}

export async function inScratchFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), 'coppice-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Prints a Markdown table, a row at a time as they are measured. */
export function startTable(title, columns) {
  const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
  console.log(`\n${title}\n`);
  row(...columns);
  row(...columns.map(() => '---'));
  return row;
}
