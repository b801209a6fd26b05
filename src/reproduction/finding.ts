import type { Block } from '../report/page.js';
import type { Hooks } from '../training/hooks.js';

export interface Context extends Pick<Hooks, 'logger' | 'signal'> {
  readonly dataDir?: string;
  readonly seed: number;
}

/** What the paper says of something, beside what Coppice measured. */
export interface Finding {
  readonly subject: string;
  readonly paper: string;
  readonly measured: string;
}

/** One of a paper's figures or tables, made again. */
export interface Exhibit {
  readonly heading: string;
  readonly method: string;
  make(context: Context): Promise<{ findings: Finding[]; blocks: Block[] }>;
}
