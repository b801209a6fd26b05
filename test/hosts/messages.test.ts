import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { contentOf, labelled } from '../../src/cluster/labels.js';
import { decode, encode } from '../../src/hosts/encoding.js';
import { FrameReader, FrameWriter } from '../../src/hosts/frames.js';
import { Link } from '../../src/hosts/link.js';
import { Window } from '../../src/hosts/window.js';

describe('the format of values', () => {
  test('carries whatever a structured clone does', () => {
    const kinds = { withBigInt: true, withDate: true, withMap: true, withSet: true, withTypedArray: true };
    fc.assert(
      fc.property(fc.anything({ ...kinds, stringUnit: 'binary' }), (value) => {
        expect(decode(encode(value))).toStrictEqual(structuredClone(value));
      }),
    );
  });

  test('keeps odd numbers, odd text, and parts of shared arrays, wherever the message lies', () => {
    const numbers = [Number.NaN, Infinity, -Infinity, -0, 5e-324, 0.1 + 0.2];
    const whole = new Float64Array(new SharedArrayBuffer(64));
    whole.set(numbers, 1);
    const value = {
      ...{ numbers, gap: undefined, text: ['\ud800', 'undefined'], lookalike: ['number', 'NaN'] },
      arrays: [Uint8Array.of(1), whole.subarray(1, 7), new Int32Array()],
      counts: new Map([[['a'], new Set([null])]]),
      names: Object.fromEntries([['__proto__', { polluted: true }]]),
    };
    const copy = decode(Buffer.concat([Buffer.of(0), encode(value)]).subarray(1));
    expect(copy).toStrictEqual(value);
    expect([copy.arrays[1].buffer.byteLength, copy.names.polluted]).toEqual([48, undefined]);
  });

  test('is the same under every version of Node', () => {
    const json = '["Object","a",["Int16Array",4],"b",["Array",1.5,["number","-0"]]]';
    expect(Buffer.from(encode({ a: Int16Array.of(1, -2), b: [1.5, -0] })).toString('latin1')).toBe(
      `\x41\0\0\0${json}\x01\0\xfe\xff`,
    );
  });

  test('refuses what it cannot carry, and a message that is cut short', () => {
    expect(() => encode({ run() {} })).toThrow('A Function cannot be sent');
    expect(() => decode(encode(new Float64Array(2)).subarray(0, -8))).toThrow("not in Coppice's format");
  });
});

test('a message is read only under its own label', () => {
  const message = labelled('round 7', Uint8Array.of(9, 1, 2, 9).subarray(1, 3));
  expect([...contentOf(message, 'round 7', 2)]).toEqual([1, 2]);
  expect(() => contentOf(message, 'round 8', 2)).toThrow('host 2 sent "round 7" where "round 8" was due');
});

describe('a link', () => {
  const isData = (frame) => frame.length === 30;

  /** Two ends, with the frames on their way from each. */
  function ends(mostBytes = 8000) {
    const wires = [[], []];
    const links = wires.map(
      (wire, end) =>
        new Link(
          new FrameWriter(`${end}`, 30),
          new FrameReader(`${1 - end}`),
          new Window(8000, mostBytes),
          (frame) => wire.push(frame),
        ),
    );
    const deliver = (end) => wires[end].length > 0 && links[1 - end].receive(wires[end].shift());
    function settle() {
      while (deliver(0) || deliver(1));
    }
    return { wires, links, deliver, settle };
  }

  test('delivers every message once and in order, whatever is lost, repeated or overtaken', () => {
    const action = fc.constantFrom(
      'send',
      'deliver',
      'deliver',
      'lose',
      'repeat',
      'overtake',
      'tick',
      'resume',
    );
    const steps = fc.array(fc.tuple(action, fc.nat(1), fc.uint8Array({ maxLength: 200, size: 'max' })), {
      maxLength: 150,
      size: 'max',
    });
    fc.assert(
      fc.property(steps, (script) => {
        const { wires, links, deliver, settle } = ends();
        const sent = [[], []];
        for (const [act, end, message] of script) {
          const wire = wires[end];
          if (act === 'send') sent[end].push(message);
          if (act === 'send') links[end].send(message);
          else if (act === 'deliver') deliver(end);
          else if (act === 'lose') wire.splice(message.length % wire.length, 1);
          else if (act === 'repeat') wire.push(...wire.slice(0, 2));
          else if (act === 'overtake') wire.reverse();
          else links[end][act](0.05);
        }
        for (let tick = 0; tick < 6; tick++) {
          settle();
          for (const link of links) link.tick(0.05);
        }
        expect(links.map(({ reader }) => reader.messages)).toEqual(sent.toReversed());
        expect(links.map(({ isFlushed }) => isFlushed)).toEqual([true, true]);
      }),
    );
  });

  test('sends no more than its window ahead, nothing again for being slow, and a lost frame again only once', () => {
    const { wires, links, deliver, settle } = ends();
    links[0].send(new Uint8Array(17 * 100));
    for (let tick = 0; tick < 20; tick++) links[0].tick(0.05);
    expect([wires[0].filter(isData).length, links[0].hasBacklog]).toEqual([8, true]);

    wires[0].shift();
    while (deliver(0));
    while (deliver(1));
    const numbers = wires[0].filter(isData).map((frame) => frame.readDoubleLE(4));
    expect(numbers.filter((number) => number === 0)).toHaveLength(1);
    settle();
    expect([links[1].reader.messages.length, links[0].sent.messages]).toEqual([1, 100]);
  });

  test('keeps about two seconds of mail under way, however slow or quick the network', () => {
    for (const framesPerTick of [1, 20]) {
      const { wires, links, deliver } = ends(1e7);
      links[0].send(new Uint8Array(17 * 10_000));
      for (let tick = 1; tick <= 300; tick++) {
        while (links[1].reader.read < tick * framesPerTick && deliver(0));
        while (deliver(1));
        links[0].tick(0.05);
      }
      const secondsQueued = (0.05 * wires[0].filter(isData).length) / framesPerTick;
      expect(secondsQueued).toBeGreaterThan(1);
      expect(secondsQueued).toBeLessThan(3);
    }
  });
});
