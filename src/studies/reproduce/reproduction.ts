import { InputError } from '../../errors.js';
import { describeMachine, type Machine, thisMachine } from '../../machine.js';
import type { Page, PageBlock } from '../../report/page.js';
import { duration } from '../../text.js';
import { claimsTable, factsTable, reproductionVerdict } from './claims.js';
import { dfogOn } from './dfog.js';
import type { Outcome, ReproduceOptions } from './finding.js';
import { figure6, figure7 } from './mnist.js';
import { figure3, figure4 } from './sinc.js';

const FORMAT_VERSION = 1;

/** What reproduce.json holds. */
export interface Reproduction {
  readonly formatVersion: number;
  readonly machine: Machine;
  readonly seed: number;
  readonly seconds: number;
  readonly sections: readonly Outcome[];
}

/** Makes both papers' figures, and shows each outcome as it comes. One whose data cannot be had says so. */
export async function reproduce(
  context: ReproduceOptions,
  show: (outcome: Outcome) => void,
): Promise<{ record: Reproduction; page: Page }> {
  const start = performance.now();
  const made: { outcome: Outcome; blocks: PageBlock[] }[] = [];
  for (const { make, ...about } of [
    figure3,
    figure4,
    figure6,
    figure7,
    dfogOn('a9a', 3),
    dfogOn('bank', 4),
  ]) {
    const { blocks, ...found } = await make(context).catch((error) => {
      if (error instanceof InputError) return { findings: [], blocks: [], missing: error.message };
      throw error;
    });
    const outcome = { ...about, ...found };
    made.push({ outcome, blocks });
    show(outcome);
  }
  const record = {
    formatVersion: FORMAT_VERSION,
    machine: thisMachine(),
    seed: context.seed,
    seconds: (performance.now() - start) / 1e3,
    sections: made.map(({ outcome }) => outcome),
  };
  const sections = made.map(({ outcome, blocks }) => ({
    heading: outcome.heading,
    blocks: outcome.missing
      ? [`Not run. ${outcome.missing}`]
      : [outcome.method, factsTable(outcome), ...blocks],
  }));
  return {
    record,
    page: {
      title: 'The DC-ELM and DFOG papers, reproduced',
      verdict: reproductionVerdict(record.sections),
      sections: [
        { blocks: [claimsTable(record.sections)] },
        ...sections,
        { heading: 'To repeat this', blocks: methodBlocks(record) },
      ],
    },
  };
}

function methodBlocks({ machine, seed, seconds }: Reproduction): PageBlock[] {
  return [
    'DC-ELM is from “ELM-Based Distributed Cooperative Learning Over Networks”, by Ai and Chen. DFOG is from Complexity, 2020, doi:10.1155/2020/8830359.',
    `Made in ${duration(seconds)} on ${describeMachine(machine)}.`,
    { command: `coppice reproduce --seed ${seed}` },
  ];
}
