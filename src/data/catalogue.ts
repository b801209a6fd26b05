export interface NamedFile {
  readonly name: string;
  readonly bytes: number;
  readonly sha256: string;
  /** For a zip archive, the one file in it that is wanted. */
  readonly holds?: string;
}

export interface NamedSet {
  /** Its folder's name within a data folder or the cache. */
  readonly name: string;
  readonly files: readonly NamedFile[];
  /** The URLs of folders that hold the files, in the order to try them. */
  readonly mirrors: readonly string[];
  /** Where a system package installs the files. */
  readonly systemFolder?: string;
}

/** Each lists training images, training labels, test images and test labels, in that order. */
export const IMAGE_SETS: Record<'mnist' | 'fashion', NamedSet> = {
  mnist: {
    name: 'mnist',
    files: [
      {
        name: 'train-images-idx3-ubyte.gz',
        bytes: 9_912_422,
        sha256: '440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609',
      },
      {
        name: 'train-labels-idx1-ubyte.gz',
        bytes: 28_881,
        sha256: '3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c',
      },
      {
        name: 't10k-images-idx3-ubyte.gz',
        bytes: 1_648_877,
        sha256: '8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6',
      },
      {
        name: 't10k-labels-idx1-ubyte.gz',
        bytes: 4_542,
        sha256: 'f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6',
      },
    ],
    mirrors: [
      'https://ossci-datasets.s3.amazonaws.com/mnist',
      'https://storage.googleapis.com/cvdf-datasets/mnist',
    ],
  },
  fashion: {
    name: 'fashion',
    files: [
      {
        name: 'train-images-idx3-ubyte.gz',
        bytes: 26_421_880,
        sha256: '3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84',
      },
      {
        name: 'train-labels-idx1-ubyte.gz',
        bytes: 29_515,
        sha256: 'a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845',
      },
      {
        name: 't10k-images-idx3-ubyte.gz',
        bytes: 4_422_102,
        sha256: '346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073',
      },
      {
        name: 't10k-labels-idx1-ubyte.gz',
        bytes: 5_148,
        sha256: '67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5',
      },
    ],
    mirrors: [
      'https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion',
      'http://fashion-mnist.s3-website.eu-central-1.amazonaws.com',
    ],
    systemFolder: '/usr/share/datasets/fashion-mnist',
  },
};

export const A9A: NamedSet = {
  name: 'a9a',
  files: [
    {
      name: 'a9a',
      bytes: 2_329_875,
      sha256: 'f5d5ffd8d865ff41328e7ee043e4b020816914ff6843ff15b98905ddbedce906',
    },
    {
      name: 'a9a.t',
      bytes: 1_164_628,
      sha256: '1f448a153f0320399a7e40836eb207655b0bde0f21fc941cc472193daa9f5de9',
    },
  ],
  mirrors: ['https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary'],
};

export const BANK: NamedSet = {
  name: 'bank',
  files: [
    {
      name: 'bank.zip',
      bytes: 579_043,
      sha256: '99d7e8eb12401ed278b793984423915411ea8df099e1795f9fefe254f513fe5e',
      holds: 'bank.csv',
    },
  ],
  mirrors: ['https://archive.ics.uci.edu/ml/machine-learning-databases/00222'],
};
