// Each message between hosts says what it is, so that a host that is out of step is not read as if it were in step:
//
//     content · label (UTF-8) · the label's length (1 byte)
//
// The label comes last, which leaves numbers aligned.

import { RunError } from '../errors.js';
import { quoted } from '../text.js';

const LONGEST_LABEL = 255;

const bytesOf = (label: string): Buffer => Buffer.from(label).subarray(0, LONGEST_LABEL);

/** The message has a buffer of its own, which can be transferred. */
export function labelled(label: string, { buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  const name = bytesOf(label);
  const message = Buffer.allocUnsafeSlow(byteLength + name.length + 1);
  message.set(new Uint8Array(buffer, byteOffset, byteLength));
  message.set(name, byteLength);
  message[message.length - 1] = name.length;
  return message;
}

/** Returns the content of a message from `host`, which must have the label that is due. */
export function contentOf(message: Uint8Array, due: string, host: number): Uint8Array {
  const end = message.length - 1 - message[message.length - 1];
  const name = message.subarray(end, -1);
  if (bytesOf(due).equals(name)) return message.subarray(0, end);
  const sent = quoted(Buffer.from(name).toString());
  throw new RunError(
    `The hosts are out of step: host ${host} sent ${sent} where ${quoted(due)} was due. Check that all run the same build of Coppice, and that a solver of your own does the same on each.`,
  );
}
