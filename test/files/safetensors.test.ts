import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shared } from '../../src/arrays.js';
import { readSafetensors, writeSafetensors } from '../../src/files/safetensors.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { refusal } from './refusal.js';

function fileOf(header, data = Buffer.alloc(0)) {
  const json = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header), 'latin1');
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, data]);
}

const integers = (shape, begin, end) => ({ dtype: 'I32', shape, data_offsets: [begin, end] });

test('what is written is read back', async () => {
  const path = join(scratchFolder(), 'model');
  const tensor = fc.array(fc.nat(3), { maxLength: 3 }).chain((shape) => {
    const length = shape.reduce((count, size) => count * size, 1);
    const size = { minLength: length, maxLength: length };
    return fc.record({
      shape: fc.constant(shape),
      values: fc.oneof(fc.float64Array(size), fc.int32Array(size)),
    });
  });
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '🌳', '"', '\\', ':', '\n') });
  await fc.assert(
    fc.asyncProperty(fc.dictionary(text, tensor), fc.dictionary(text, text), async (tensors, metadata) => {
      await writeSafetensors(path, tensors, metadata);
      expect(await readSafetensors(path)).toEqual({ tensors, metadata });
    }),
  );
});

test('the bytes follow the format, with every tensor aligned', async () => {
  const path = join(scratchFolder(), 'model');
  const values = shared(Float64Array, 3).fill(1).subarray(1, 2);
  await writeSafetensors(
    path,
    { a: { shape: [1], values: Int32Array.of(258) }, b: { shape: [1, 1], values } },
    { v: '1' },
  );
  const bytes = readFileSync(path);
  const dataStart = 8 + Number(bytes.readBigUInt64LE());
  expect(dataStart % 8).toBe(0);
  const sum = crc32(Buffer.from(bytes.toString('latin1').replace(/(?<=crc32:)\w{8}/, '00000000'), 'latin1'));
  expect(JSON.parse(bytes.toString('utf8', 8, dataStart))).toEqual({
    __metadata__: { v: '1', coppice_checksum: `coppice-crc32:${sum.toString(16).padStart(8, '0')}` },
    b: { dtype: 'F64', shape: [1, 1], data_offsets: [0, 8] },
    a: integers([1], 8, 12),
  });
  expect(bytes.toString('hex', dataStart)).toBe('000000000000f03f02010000');
});

test('any changed byte is refused', async () => {
  const path = join(scratchFolder(), 'model');
  await writeSafetensors(path, { a: { shape: [2], values: Float64Array.of(1, 2) } }, { note: 'abc' });
  const bytes = readFileSync(path);
  for (const [at, byte] of bytes.entries()) {
    // 41 turns the header's padding into a tab, which JSON allows.
    for (const flip of [1, 32, 41]) {
      writeFileSync(path, bytes.with(at, byte ^ flip));
      expect(await refusal(readSafetensors(path))).toContain(path);
    }
  }
});

test('reads an unpadded header, with tensors unaligned and out of order', async () => {
  const header = { late: { dtype: 'F64', shape: [], data_offsets: [4, 12] }, first: integers([1], 0, 4) };
  const bytes = fileOf(header, Buffer.from('07000000000000000000f03f', 'hex'));
  expect(bytes[0] % 8).not.toBe(0);
  expect(await readSafetensors(scratchFile('model', bytes))).toEqual({
    tensors: {
      first: { shape: [1], values: Int32Array.of(7) },
      late: { shape: [], values: Float64Array.of(1) },
    },
    metadata: {},
  });
});

test('will not write a tensor whose shape does not fit its values', async () => {
  const tensors = { a: { shape: [2, 2], values: new Float64Array(3) } };
  await expect(writeSafetensors(join(scratchFolder(), 'model'), tensors, {})).rejects.toThrow('3 values');
});

test('a file cut anywhere is refused', async () => {
  const bytes = fileOf({ a: integers([2], 0, 8) }, Buffer.alloc(8));
  const path = scratchFile('model', '');
  for (let length = 0; length < bytes.length; length++) {
    writeFileSync(path, bytes.subarray(0, length));
    expect(await refusal(readSafetensors(path))).toContain('cut short');
  }
});

const one = JSON.stringify(integers([1], 0, 4));

test.each([
  ['another kind of file', Buffer.from('height,weight\n1,2\n'), 'header length'],
  ['an empty header', fileOf(''), 'not a JSON object'],
  ['an array for a header', fileOf([]), 'not a JSON object'],
  ['broken JSON', fileOf('{"a":'), 'not valid JSON'],
  ['broken UTF-8', fileOf('{"__metadata__":{"a":"\xff"}}'), 'not valid JSON'],
  ['a repeated name', fileOf(`{"a":${one},"a":${one}}`, Buffer.alloc(4)), 'repeats a name'],
  ['a number in the metadata', fileOf({ __metadata__: { a: 1 } }), 'metadata'],
  ['a tensor with no fields', fileOf({ a: null }), 'lacks a proper'],
  ['a negative size', fileOf({ a: integers([-1, -1], 0, 4) }, Buffer.alloc(4)), 'lacks a proper'],
  ['another element type', fileOf({ a: { ...integers([0], 0, 0), dtype: 'F16' } }), 'as "F16"'],
  ['a wrong shape', fileOf({ a: integers([2], 0, 4) }, Buffer.alloc(4)), 'does not match'],
  ['an absurd size', fileOf({ a: integers([2 ** 40], 0, 2 ** 42) }), 'cut short'],
  ['a gap', fileOf({ a: integers([1], 4, 8) }, Buffer.alloc(8)), 'leaves a gap'],
  ['an overlap', fileOf(`{"a":${one},"b":${one}}`, Buffer.alloc(4)), 'overlaps'],
  ['bytes left over', fileOf({ a: integers([1], 0, 4) }, Buffer.alloc(5)), 'too long'],
])('refuses %s', async (_, bytes, cause) => {
  const path = scratchFile('model', bytes);
  const message = await refusal(readSafetensors(path));
  expect(message).toContain(path);
  expect(message).toContain(cause);
});

test('refuses a missing file and a folder', async () => {
  expect(await refusal(readSafetensors(join(scratchFolder(), 'model')))).toContain('no such file');
  expect(await refusal(readSafetensors(scratchFolder()))).toContain('it is a folder');
});
