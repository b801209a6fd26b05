import { pixelName } from '../../data/frame.js';
import type { LocateOptions } from '../../data/locate.js';
import { loadAllImages, loadThreeAgainstSix } from '../../data/mnist.js';
import { generateSinc } from '../../data/sinc.js';
import type { Dataset } from '../../data/table.js';
import type { Topology } from '../../graph/topologies.js';
import type { Activation } from '../../kernels/backend.js';

export interface Experiment {
  readonly title: string;
  readonly settings: {
    readonly nodes: number;
    readonly topology: Topology;
    readonly hidden: number;
    readonly activation: Activation;
    readonly weightScale: number;
    readonly deskew?: boolean;
    readonly c: number | 'auto';
    readonly solver: string;
    readonly reference: boolean;
  };
  /** The rounds that the paper gives DC-ELM. */
  readonly dcelmRounds?: number;
  /** The paper's networks, by their number of nodes. */
  readonly networks: Readonly<Record<number, { readonly degree?: number; readonly gamma: number }>>;
  /** This is known before the data is read, so that the workers can start meanwhile. */
  readonly shape: { readonly rows: number; readonly inputs: number; readonly outputs: number };
  /** What every input is divided by. */
  readonly inputScale?: number;
  readonly target: string;
  readonly hasClasses?: boolean;
  /** Whether its rows are drawn from the seed, and not read. */
  readonly isDrawn?: boolean;
  columnName(index: number): string;
  load(options: LocateOptions & { seed: number }): Promise<Dataset>;
}

const PAPER = { solver: 'dcelm', activation: 'sigmoid', weightScale: 1, reference: true } as const;

const ALL_IMAGES = {
  settings: {
    nodes: 100,
    topology: 'geometric',
    hidden: 2000,
    activation: 'conv',
    weightScale: 1,
    c: 1,
    solver: 'tree',
    reference: false,
  },
  networks: {},
  shape: { rows: 60_000, inputs: 784, outputs: 10 },
  inputScale: 255,
  hasClasses: true,
  columnName: pixelName,
} as const;

export const EXPERIMENTS = {
  sinc: {
    title: 'sin(x)/x from noisy samples',
    settings: { ...PAPER, nodes: 4, topology: 'ring', hidden: 100, c: 2 ** 8 },
    dcelmRounds: 100,
    networks: { 4: { gamma: 1 / 2.1 } },
    shape: { rows: 5000, inputs: 1, outputs: 1 },
    target: 'y',
    isDrawn: true,
    columnName: () => 'x',
    load: async ({ seed }) => generateSinc({ seed }),
  },
  mnist: {
    title: 'MNIST digits, 3 against 6',
    settings: { ...PAPER, nodes: 100, topology: 'geometric', hidden: 25, c: 2 ** -2 },
    dcelmRounds: 3000,
    networks: { 25: { degree: 7.44, gamma: 0.076 }, 100: { degree: 11.02, gamma: 0.038 } },
    shape: { rows: 10_000, inputs: 784, outputs: 1 },
    target: 'digit',
    hasClasses: true,
    columnName: pixelName,
    load: loadThreeAgainstSix,
  },
  'mnist-full': {
    ...ALL_IMAGES,
    settings: { ...ALL_IMAGES.settings, deskew: true, hidden: 3000, c: 2 },
    title: 'all ten MNIST digits',
    target: 'digit',
    load: (options) => loadAllImages('mnist', options),
  },
  fashion: {
    ...ALL_IMAGES,
    title: 'Fashion-MNIST, ten kinds of clothing',
    target: 'kind',
    load: (options) => loadAllImages('fashion', options),
  },
} satisfies Record<string, Experiment>;
