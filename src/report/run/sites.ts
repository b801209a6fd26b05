import type { Scores } from '../../model/scores.js';
import type { Result, SiteScores } from '../../results/result.js';
import { counted, grouped } from '../../text.js';
import type { Section } from '../page.js';
import { errorText, fourPlaces, gainOf } from '../run-summary.js';
import { hasSeveralTargets } from './score-tables.js';

const MOST_SITES = 100;

/** Each site's scores under the shared model and under its own, if the run has any. */
export function siteSections(result: Result): Section[] {
  const { test } = result;
  if (!test?.perNode) return [];
  const sites = test.perNode.slice(0, MOST_SITES);
  const left = test.perNode.length - sites.length;
  const [measure, textOf] =
    test.accuracy === undefined
      ? [hasSeveralTargets(result) ? 'Pooled RMSE' : 'RMSE', ({ rmse }: Scores) => errorText(rmse as number)]
      : ['Accuracy', ({ accuracy }: Scores) => fourPlaces(accuracy as number)];
  const compares = sites.some(({ alone }) => alone);
  const header = ['Node', 'Training rows', 'Test rows', `${measure}, shared`];
  const rows = sites.map((site) => [
    site.name ? `${site.node}: ${site.name}` : String(site.node),
    grouped(site.rows),
    grouped(site.testRows),
    textOf(site.shared),
    ...(compares ? [site.alone ? textOf(site.alone) : '', winnerAt(site)] : []),
  ]);
  return [
    {
      heading: 'Each site',
      blocks: [
        compares
          ? "On each site's own test rows: the shared model, against one with the same hidden layer, loss and C that the site trains alone. With few test rows, a small difference may be chance."
          : "The shared model on each site's own test rows. A run that ends with --per-node also shows how each would do alone.",
        { header: compares ? [...header, `${measure}, alone`, 'Better'] : header, rows },
        left > 0 ? `result.json has ${counted(left, 'more site')}.` : undefined,
      ],
    },
  ];
}

function winnerAt(site: SiteScores): string {
  const gain = gainOf(site);
  if (gain === undefined) return '';
  return gain > 0 ? 'shared' : gain < 0 ? 'alone' : 'neither';
}
