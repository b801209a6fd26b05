import type { Hooks } from '../../options/hooks.js';
import type { PageBlock } from '../../report/page.js';

export interface ReproduceOptions extends Pick<Hooks, 'logger' | 'signal'> {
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
export interface PaperFigure {
  readonly heading: string;
  readonly method: string;
  make(context: ReproduceOptions): Promise<{ findings: Finding[]; blocks: PageBlock[] }>;
}
