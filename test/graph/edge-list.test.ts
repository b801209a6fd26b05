import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/errors.js';
import { formatEdgeList, readEdgeList } from '../../src/graph/edge-list.js';
import { graphFromLinks } from '../../src/graph/graph.js';
import { ownGraphOf } from '../../src/plan/network.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { anyNetwork, links } from './support.js';

const read = (text, options = {}) => readEdgeList(scratchFile('net.txt', text), options);
const triangle = links([0, 1, 0.5], [1, 2, 1.125], [2, 0]);

test('any graph reads back as it was written', async () => {
  await fc.assert(
    fc.asyncProperty(anyNetwork, async ({ graph }) => {
      expect(await read(formatEdgeList(graph))).toEqual(graph);
    }),
  );
});

test('writes a line per link, and the size only if the links do not show it', async () => {
  expect(formatEdgeList(graphFromLinks(3, triangle))).toBe('0 1 0.5\n0 2 1\n1 2 1.125\n');
  expect(formatEdgeList(graphFromLinks(1, []))).toBe('# nodes 1\n');
  expect(await read('# nodes 1\n')).toEqual(graphFromLinks(1, []));
});

test.each([
  ['aligned columns', '  0   1  0.5\n  1   2  1.125\n  2   0'],
  ['tabs, a BOM and CRLF', '\uFEFF0\t1\t0.5\r\n1\t2\t1.125\r\n2\t0\t\r\n'],
  ['comments', '% a net\n0 1 0.5 # slow\n\n"# a, b"\n1 2 1.125 % fast\n2 0\n'],
  [
    'a title, a header and empty rows',
    'Network 2024,,\n,,\nsource,target,weight\n0,1,0.5\n1, 2, 1.125\n2,0,\n,,',
  ],
  ['semicolons and decimal commas', 'von;nach;Gewicht\n0;1;0,5\n1;2;1,125\n2;0;1\n'],
  ['spaces and decimal commas', '0 1 0,5\n1 2 1,125\n2 0\n'],
  ['quotes', '"0","1","0,5"\n"1","2","1,125"\n"2","0","1"\n'],
  ['a table that starts in column B', ',i,j,w\n,0,1,0.5\n,1,2,1.125\n,2,0,1\n'],
  ['nodes saved as floats', '0.0e+00 1.0e+00 5e-01\n1.0 2.0 1.125\n2.0 0.0 1.0\n'],
  ['nodes counted from 1', '1 2 0.5\n2 3 1.125\n3 1\n'],
  ['a declared size, counted from 1', '# nodes 3\n1 2 0.5\n2 3 1.125\n3 1\n'],
  [
    "NetworkX's attributes",
    "0 1 {'color': '#f00', 'weight': 0.5}\n1 2 {'weight': np.float64(1.125)}\n2 0 {}\n",
  ],
  ['attributes in a CSV', `0,1,"{'weight': 0.5, 'a': 2}"\n1,2,{'weight': 1.125}\n2,0,{'lightweight': 3}\n`],
  ['gzip', gzipSync('0 1 0.5\n1 2 1.125\n2 0\n')],
  ['links in both directions', '0 1 0.5\n1 0 0.5\n1 2 1.125\n2 1 1.125\n2 0\n0 2 1\n'],
])('reads %s', async (_, text) => {
  expect(await read(text)).toEqual(graphFromLinks(3, triangle));
});

test.each([
  '# directed\n0 1 0.5\n1 2 1.125\n2 0\n',
  '\uFEFF"# Directed";;\n0;1;0.5\n1;2;1.125\n2;0;\n',
  '0 -> 1 0.5\n1->2, 1.125\n2 -> 0\n',
])('reads %j as directed', async (text) => {
  expect(await read(text)).toEqual(graphFromLinks(3, triangle, { directed: true }));
});

test('keeps nodes that were asked for but have no link', async () => {
  expect(await read('0 1\n', { nodes: 3 })).toEqual(graphFromLinks(3, links([0, 1])));
});

test.each([
  ['0 1 2\n1 0 3\n', /line 2: .* weight 3 here and 2 on line 1.*# directed/],
  ['0 1\n1 1\n', /line 2: node 1 is linked to itself/],
  ['0 1 0\n', /line 1: the weight "0" is not a number above 0/],
  ['0 1 heavy\n', /line 1: the weight "heavy"/],
  ['0 1 50%\n', /line 1: the weight "50%"/],
  ['0,1,#DIV/0!\n', /line 1: the weight "#DIV\/0!"/],
  ['0;1;1,250\n', /line 1: .* could be 1.25 or 1250/],
  ['0;1;0,5\n1;2;1.250\n', /line 2: .* could be 1.25 or 1250/],
  ['0,1,0,5\n', /line 1: .* has 4 fields/],
  ['0 1\nend\n', /line 2: "end" has 1 field/],
  ['O 1\n0 2\n', /line 1: "O" is not a node/],
  ['NaN 1\n0 2\n', /line 1: "NaN" is not a node/],
  ['0 -1\n', /line 1: "-1" is not a node/],
  ['0,1,2\n,2,3\n', /line 2: .* starts in another column/],
  ['weight,from,to\n2,0,1\n', /line 1: the column "weight" is out of place/],
  [',source,target\n0,1,2\n', /line 1: the column "source" is out of place/],
  ['0 -> 1\n1 2\n', /line 2: .* has an arrow/],
  ['3 4\n2 3\n', /line 2: the lowest node is 2/],
  ['1 2\n2 4\n', /line 2: there is no node 4 among 3 nodes counted from 1.*--nodes 4/, { nodes: 3 }],
  ['1 2 2\n2 1 3\n', /line 2: the link 2 1 has/],
  ["0 1 {'weight': None}\n", /line 1: the weight "None"/],
  ['0 1\n1 3\n', /line 2: there is no node 3 .*--nodes 4/, { nodes: 3 }],
  ['# nodes 2\n0 1\n', /line 1: the file declares 2 nodes/, { nodes: 3 }],
  ['0 20240101\n', /line 1: node 20240101 is above 1,000,000/],
  ['', /holds no links/],
  ['from,to\n', /holds no links/],
])('refuses %j', async (text, message, options = {}) => {
  const error = await read(text, options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
  expect(error.message).toMatch(/^.*net\.txt.*$/);
});

test('refuses a missing file and a folder', async () => {
  await expect(readEdgeList(join(scratchFolder(), 'net.txt'))).rejects.toThrow(
    /net.txt: there is no such file/,
  );
  await expect(readEdgeList(scratchFolder())).rejects.toThrow(InputError);
});

test('messages name the nodes as the file does, and a notice says how flags count them', async () => {
  await expect(ownGraphOf(scratchFile('net.txt', '1 2\n3 4\n'))).rejects.toThrow('{1–2} and {3–4}');
  const notices = [];
  await ownGraphOf(scratchFile('net.txt', '1 2\n'), undefined, { info: (text) => notices.push(text) });
  expect(notices).toEqual([expect.stringContaining('its node 1 is their node 0')]);
});
