// Which of the papers' claims held, for the terminal and for the report.

import type { PageTable, TextTable, Verdict } from '../../report/page.js';
import { counted } from '../../text.js';
import type { Finding, Outcome } from './finding.js';

const HEADER = ['', 'The paper', 'Measured'];

function cellsOf({ subject, paper, measured }: Finding): string[] {
  return [subject, paper, measured];
}

function verdictCell({ held }: Finding): string {
  return held === undefined ? '' : held ? 'Held' : 'Not held';
}

/** Each claim, with the figure of the paper that makes it in its subject. */
function claimsOf(outcomes: readonly Outcome[]): Finding[] {
  return outcomes.flatMap(({ source, findings }) =>
    findings.flatMap((own) =>
      own.held === undefined ? [] : { ...own, subject: `${source}: ${own.subject}` },
    ),
  );
}

export function reproductionVerdict(outcomes: readonly Outcome[]): Verdict {
  const claims = claimsOf(outcomes);
  const failed = claims.filter(({ held }) => !held);
  const missing = outcomes.filter((outcome) => outcome.missing).length;
  const sentences = [
    ...failed.map(({ paper, subject }) => `Not held: ${paper} (${subject}).`),
    missing > 0 &&
      `${missing} of the ${outcomes.length} sections lacked their data, so their claims were not tried.`,
    "The papers' claims are in words, and the checks are Coppice's.",
  ];
  return {
    tone: failed.length + missing > 0 ? 'doubtful' : 'good',
    word: `${claims.length - failed.length} of ${counted(claims.length, 'claim')} held.`,
    text: sentences.filter(Boolean).join(' '),
  };
}

export function claimsTable(outcomes: readonly Outcome[]): PageTable {
  const claims = claimsOf(outcomes);
  return {
    header: [...HEADER, 'The check', 'Verdict'],
    rows: claims.map((claim) => [...cellsOf(claim), claim.check ?? '', verdictCell(claim)]),
    tones: claims.map(({ held }) => (held ? 'good' : 'bad')),
  };
}

/** The findings that depend on a random draw, and so are no claims. */
export function factsTable({ findings }: Outcome): TextTable | undefined {
  const facts = findings.filter(({ held }) => held === undefined);
  return facts.length > 0 ? { header: HEADER, rows: facts.map(cellsOf) } : undefined;
}

export function findingsTable({ findings }: Outcome): Required<TextTable> {
  return { header: ['', ...HEADER], rows: findings.map((own) => [verdictCell(own), ...cellsOf(own)]) };
}
