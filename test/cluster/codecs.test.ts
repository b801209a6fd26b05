import fc from 'fast-check';
import { expect, test } from 'vitest';
import { norm } from '../../src/arrays.js';
import { MessageCoder } from '../../src/cluster/message-coder.js';
import { parseCoding } from '../../src/options/link-syntax.js';

/** The copy after so many codes of one message. The bytes beyond a code must stay as they were. */
function copyAfter(coding, message, codes = 1) {
  const size = message.length;
  const coder = new MessageCoder({ size }, parseCoding(coding), 1);
  const numbers = Float64Array.from([...message, ...message.map(() => 0)]);
  const code = new Uint8Array(coder.bytes + 2).fill(7);
  for (let draw = 0; draw < codes; draw++) {
    coder.encode(numbers, 0, size, code, 1, draw);
    coder.apply(numbers, size, code, 1, draw);
  }
  expect([code[0], code.at(-1)]).toEqual([7, 7]);
  return numbers.slice(size);
}

const entries = fc.array(fc.integer({ min: -1000, max: 1000 }), { minLength: 1, maxLength: 40 });

test.each([
  ['bits:4', 25, 17],
  ['bits:1', 9, 6],
  ['bits:32', 3, 16],
  ['top:0.25', 25, Math.ceil((7 * (32 + 5)) / 8)],
  ['top:0.07', 100, Math.ceil((7 * (32 + 7)) / 8)],
  ['random:25%', 25, 28],
  ['random:1e-9', 25, 4],
])('%s codes %d numbers in %d bytes', (coding, size, bytes) => {
  expect(new MessageCoder({ size }, parseCoding(coding), 1).bytes).toBe(bytes);
});

test('bits rounds each entry to the nearest level', () => {
  const property = fc.property(entries, fc.integer({ min: 2, max: 32 }), (message, bits) => {
    const gap = (2 * Math.max(...message.map(Math.abs))) / (2 ** bits - 1);
    copyAfter(`bits:${bits}`, message).forEach((value, i) => {
      expect(Math.abs(value - message[i])).toBeLessThanOrEqual(gap / 2 + 1e-12);
    });
  });
  fc.assert(property);
  expect([...copyAfter('bits:2', [3, -3, 0.9, -2.1, 1.9])]).toEqual(
    [3, -3, 1, -3, 1].map((v) => expect.closeTo(v, 12)),
  );
});

test('top keeps the largest entries, and the first of those that tie', () => {
  expect([...copyAfter('top:0.5', [1, -5, 2, 2, 2, 0])]).toEqual([0, -5, 2, 2, 0, 0]);
});

test('random keeps its share of the entries as they are', () => {
  const copy = copyAfter('random:0.3', [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect(copy.filter((value, i) => value === i + 1)).toHaveLength(3);
  expect(copy.filter((value) => value === 0)).toHaveLength(7);
});

test.each(['bits:1', 'bits:2', 'bits:8', 'top:0.1', 'random:0.1'])(
  'under %s a copy reaches its message, at any scale',
  (coding) => {
    const property = fc.property(entries, fc.constantFrom(1e-100, Math.PI, 1e100), (whole, scale) => {
      const message = whole.map((value) => scale * value);
      const miss = norm(copyAfter(coding, message, 1000), Float64Array.from(message));
      expect(miss).toBeLessThanOrEqual(1e-12 * norm(Float64Array.from(message)));
    });
    fc.assert(property, { numRuns: 20 });
  },
);

test.each(['bits:1', 'bits:4', 'top:0.25'])('under %s an overflow is passed on', (coding) => {
  for (const odd of [Number.NaN, Infinity])
    expect(copyAfter(coding, [1, odd, 2, 3]).every(Number.isFinite)).toBe(false);
});
