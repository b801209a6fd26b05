// Each message between hosts says what it is, so that a host that is out of step is not read as if it were in step:
//
//     content · label (UTF-8) · the label's length (1 byte)
//
// The label comes last, which leaves numbers aligned.

import { RunError } from '../errors.js';
import { quoted } from '../text.js';

const LONGEST_LABEL = 255;

let latest = { label: '', bytes: Buffer.alloc(0) };

/** Every round's mail has the same label, so the last is kept. */
function bytesOf(label: string): Buffer {
  if (label !== latest.label) latest = { label, bytes: Buffer.from(label).subarray(0, LONGEST_LABEL) };
  return latest.bytes;
}

export function labelledLength(label: string, content: ArrayBufferView): number {
  return content.byteLength + bytesOf(label).length + 1;
}

/** Writes the message to `room`, or else to a buffer of its own, which can be transferred. */
export function labelled(
  label: string,
  content: ArrayBufferView,
  room: Uint8Array = new Uint8Array(labelledLength(label, content)),
): Uint8Array {
  const name = bytesOf(label);
  room.set(new Uint8Array(content.buffer, content.byteOffset, content.byteLength));
  room.set(name, content.byteLength);
  room[room.length - 1] = name.length;
  return room;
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
