import type { Hooks } from '../../options/hooks.js';
import type { PageBlock } from '../../report/page.js';
import type { Judgement } from './checks.js';

export interface ReproduceOptions extends Pick<Hooks, 'logger' | 'signal'> {
  readonly dataDir?: string;
  readonly seed: number;
}

/** What the paper says of something, beside what Coppice measured. Only a claim is judged. */
export interface Finding extends Partial<Judgement> {
  readonly subject: string;
  readonly paper: string;
  readonly measured: string;
}

export interface Outcome {
  readonly source: string;
  readonly heading: string;
  readonly method: string;
  readonly findings: readonly Finding[];
  readonly missing?: string;
}

/** One of a paper's figures or tables, made again. */
export interface PaperFigure {
  /** A short name for it, in the list of all the claims. */
  readonly source: string;
  readonly heading: string;
  readonly method: string;
  make(context: ReproduceOptions): Promise<{ findings: Finding[]; blocks: PageBlock[] }>;
}
