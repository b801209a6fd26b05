import type { Block } from '../../kernels/block.js';
import { SparseRows } from '../../kernels/sparse.js';
import { laplacianWeights, metropolisWeights, mixer, pushWeights } from '../shared/mixing.js';
import { weightMessages } from '../shared/weights.js';
import type { Mail, Site } from '../site.js';
import type { Compiler, Instruction } from './compiler.js';
import { type Equations, messagesOf, ofKind } from './equations.js';
import type { MatrixName } from './vector.js';

/** The three things that a method's `mix`, `laplacian` and `push` come to. */
export interface Exchanges {
  readonly mail: Mail;
  /** Puts the messages in the outbox, side by side in each node's slot. */
  readonly send: readonly Instruction[];
  readonly receive: readonly Instruction[];
  /** Stands for both in a local step, when each node has only itself to hear. */
  readonly skip: readonly Instruction[];
}

export function openExchanges(site: Site, equations: Equations, compiler: Compiler): Exchanges {
  const { kernels, nodes } = site;
  const messages = messagesOf(equations);
  const widths = messages.map((message) => compiler.registerOf(message).block.rowStep);
  const sum = (terms: readonly number[]): number => terms.reduce((a, b) => a + b, 0);
  const size = sum(messages.map(({ isNumber }) => (isNumber ? 1 : weightMessages(site).size)));
  const parts = messages.flatMap(({ isNumber }, i) => {
    const start = sum(widths.slice(0, i));
    if (isNumber) return { start, rows: 1, columns: 1, isExact: true };
    return (weightMessages(site).parts ?? []).map((part) => ({ ...part, start }));
  });
  const mail = site.openMail({ per: 'node', size, width: sum(widths), parts });

  // The inbox and the outbox change places every round.
  const [even, odd] = [mail.inbox, mail.outbox];
  const places = widths.map((width, i) => {
    const sides = [even, odd].map((box) => box.window(0, sum(widths.slice(0, i)), box.rows, width));
    return (box: Block): Block => sides[box === even ? 0 : 1];
  });

  const identity = new SparseRows(kernels.memory, nodes.length, nodes.length);
  for (const local of nodes.keys()) {
    identity.add(local, 1);
    identity.endRow();
  }

  const heard = ofKind('exchange', equations.round).map((vector) => ({
    matrix: (vector.operation as { matrix: MatrixName }).matrix,
    out: compiler.registerOf(vector),
    own: compiler.registerOf(vector.inputs[0]),
    placeIn: places[messages.indexOf(vector.inputs[0])],
  }));
  const weights = { mix: metropolisWeights, laplacian: laplacianWeights, push: pushWeights(mail) };
  return {
    mail,
    send: messages.map((message, i) => {
      const own = compiler.registerOf(message);
      return () => kernels.mix(places[i](mail.outbox), identity, own.block);
    }),
    receive: [...new Set(heard.map(({ matrix }) => matrix))].map((name) => {
      const matrixNow = mixer(site, mail, weights[name]);
      const mixed = heard.filter(({ matrix }) => matrix === name);
      return () => {
        const matrix = matrixNow();
        for (const { out, placeIn } of mixed) kernels.mix(out.block, matrix, placeIn(mail.inbox));
      };
    }),
    skip: heard.map(
      ({ matrix, out, own }) =>
        () =>
          kernels.combine(out.block, matrix === 'laplacian' ? 0 : 1, own.block),
    ),
  };
}
