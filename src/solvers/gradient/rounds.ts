import { putBackSleepers } from '../shared/sleepers.js';
import { weightMessages } from '../shared/weights.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';
import type { SolverState } from '../solver.js';
import { Compiler, run } from './compiler.js';
import { type Constants, type Equations, inOrder, messagesOf, ofKind } from './equations.js';
import { openExchanges } from './exchanges.js';
import { gradientsOf } from './gradients.js';
import { type Stepping, stepSize } from './step.js';

/**
 * Runs a method's equations on one site. A round of the cluster begins when messages arrive, which is in the middle
 * of the equations. So each `step` ends one round of them, and works out the messages of the next.
 */
export function runEquations(site: Site, equationsFor: (constants: Constants) => Equations): SolverState {
  const { kernels, problem } = site;
  const { spectrum, parameters, startRound } = problem;
  const { step, localSteps, uptime: linksUp } = problem.stepping as Stepping;
  // A dual variable that moves faster than the copies can follow swings ever more widely. The 2 is a margin.
  const { size } = weightMessages(site);
  const uptime = linksUp / (1 + 2 * site.links.noiseOf(size) + site.links.delayOf(8 * size));
  const gradients = gradientsOf(site);
  const { smoothness } = gradients;
  const numbers = { smoothness, spectrum, parameters, uptime, convexity: localRidge(problem) };
  const equations = equationsFor({ ...numbers, step: stepSize(step, smoothness) });

  const compiler = new Compiler(site, gradients);
  const { mail, send, receive, skip } = openExchanges(site, equations, compiler);
  const early = inOrder(messagesOf(equations));
  const late = inOrder(equations.round.values()).filter((vector) => !early.includes(vector));
  const beforeExchange = compiler.compute(early);
  const afterExchange = [...compiler.compute(late), ...compiler.assign(equations.round)];
  const localStep = [...beforeExchange, ...skip, ...afterExchange];

  // Local steps run ahead of the round's end, so what checks and checkpoints see is then a copy.
  // Nodes that are asleep go back to that copy.
  const keepsCopy = localSteps > 1 || site.links.hasSleepers;
  const variables = Object.entries(equations.variables).map(([name, vector]) => {
    const working = compiler.registerOf(vector);
    return { name, working, shown: keepsCopy ? { block: kernels.memory.copy(working.block) } : working };
  });
  const x = variables.find(({ name }) => name === 'x') as (typeof variables)[number];
  const lastRound = Float64Array.of(startRound);

  function prepareMessages(): void {
    if (keepsCopy) for (const { working, shown } of variables) kernels.combine(shown.block, 1, working.block);
    const last = (lastRound[0] + 1) * localSteps;
    for (let k = last - localSteps + 1; k < last; k++) run(localStep, k);
    run(beforeExchange, last);
    run(send, last);
  }

  if (site.earlier) x.working.block.copyFrom(site.earlier.betas);
  const start = [...compiler.compute(inOrder(equations.start.values())), ...compiler.assign(equations.start)];
  run(start, startRound * localSteps);
  prepareMessages();

  const atStart = ofKind('gradient', equations.start).length;
  const eachRow = ofKind('gradient', equations.round).length * localSteps;
  const allRows = gradients.rows.reduce((sum, rows) => sum + rows, 0);
  const rowsAwake = (): number =>
    gradients.rows.reduce((sum, rows, local) => sum + (mail.isAwake(site.nodes[local]) ? rows : 0), 0);
  let evaluations = 0;
  return {
    smoothness,
    gradientEvaluations: () => evaluations,
    step(round): void {
      run(receive, round * localSteps);
      run(afterExchange, round * localSteps);
      for (const { working, shown } of variables) putBackSleepers(site, mail, working.block, shown.block);
      evaluations += eachRow * (site.links.hasSleepers ? rowsAwake() : allRows);
      if (round === startRound + 1) evaluations += atStart * allRows;
      lastRound[0] = round;
      prepareMessages();
    },
    estimates: () => x.shown.block,
    state: Object.fromEntries([
      ...variables.map(({ name, shown }) => [`variable ${name}`, (local: number) => shown.block.row(local)]),
      ['round', () => lastRound],
    ]),
    loadState(): void {
      for (const { working, shown } of variables) working.block.copyFrom(shown.block);
      prepareMessages();
    },
  };
}
