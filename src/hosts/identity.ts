// Pinned keys. A host signs each new masking key with its lasting Ed25519 key, whose public half the others were given
// by hand. A server that swaps a masking key is then found out before any sum.

import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  sign,
  verify,
} from 'node:crypto';
import { InputError, RunError } from '../errors.js';
import { readSmallFile } from '../files/small-file.js';
import { counted } from '../text.js';

const PIN = /^ed25519:([\w-]{43})$/;

/** A new identity: the private key as PEM, and its pin. */
export function newIdentity(): { pem: string; pin: string } {
  const { privateKey } = generateKeyPairSync('ed25519');
  return { pem: privateKey.export({ type: 'pkcs8', format: 'pem' }) as string, pin: pinOf(privateKey) };
}

export class Identity {
  readonly #privateKey: KeyObject;
  readonly #pins: readonly KeyObject[];

  /** The file `pins` has a line for each host, in order, and host `index` must have the pin of `identity`. */
  constructor(
    { identity, pins }: { identity: string; pins: string },
    { index, of }: { index: number; of: number },
  ) {
    this.#privateKey = readPrivateKey(identity);
    const lines = readPins(pins);
    if (lines.length !== of)
      throw new InputError(
        `${pins} has ${counted(lines.length, 'pin')}, and --of is ${of}. Give a line for each host, in order.`,
      );
    if (new Set(lines).size < of)
      throw new InputError(`${pins} has a pin twice. Each host needs its own key.`);
    if (lines[index] !== pinOf(this.#privateKey))
      throw new InputError(
        `The pin of ${identity} is ${pinOf(this.#privateKey)}, and ${pins} has another for host ${index}. Put the lines in host order.`,
      );
    this.#pins = lines.map((line) =>
      createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x: PIN.exec(line)?.[1] }, format: 'jwk' }),
    );
  }

  sign(key: Uint8Array): Uint8Array {
    return sign(null, statementOf(key), this.#privateKey);
  }

  verify(host: number, key: Uint8Array, signature?: Uint8Array): void {
    if (signature && verify(null, statementOf(key), this.#pins[host], signature)) return;
    throw new RunError(
      signature
        ? `Host ${host}'s key does not match its pin, so nothing was summed. Check --pins on both hosts; if they are right, the server is changing messages.`
        : `Host ${host}'s key is not signed, so nothing was summed. Give that host its --identity and --pins.`,
    );
  }
}

function statementOf(key: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from('coppice masking key'), key]);
}

function pinOf(privateKey: KeyObject): string {
  return `ed25519:${createPublicKey(privateKey).export({ format: 'jwk' }).x}`;
}

function readPrivateKey(path: string): KeyObject {
  const pem = readSmallFile(path);
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === 'ed25519') return key;
  } catch {
    // The message below fits any file that is not such a key.
  }
  throw new InputError(`${path} is not an Ed25519 private key. Make one with coppice keygen.`);
}

/** A line may have a site's name or a comment beside its pin. */
function readPins(path: string): string[] {
  const lines = new TextDecoder().decode(readSmallFile(path)).split(/\r\n|\r|\n/);
  return lines.flatMap((line, i) => {
    const words = line
      .replace(/#.*/, '')
      .split(/[\s,;"]+/)
      .filter(Boolean);
    const pins = words.filter((word) => PIN.test(word));
    if (words.length === 0 || pins.length === 1) return pins;
    throw new InputError(
      `${path}, line ${i + 1}, does not have one pin. Paste the line that coppice keygen printed.`,
    );
  });
}
