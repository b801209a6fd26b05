import { createPublicKey, diffieHellman, generateKeyPairSync, hkdfSync, type KeyObject } from 'node:crypto';
import { placeIn } from '../arrays.js';
import type { Collective } from '../preprocessing/collective.js';
import type { MaskPlan } from './mask-plan.js';
import type { MaskKey } from './masked-sum.js';

/** The keys of each node that is held here. */
export type MaskKeys = ReadonlyMap<number, readonly MaskKey[]>;

const PUBLIC_FORM = { type: 'spki', format: 'der' } as const;

/**
 * Each party draws a new X25519 key, and shows the others its public half. So the masks are new for every job, and
 * nothing that is saved can open them later.
 */
export async function agreeOnKeys(
  { parties, pairs, starts }: MaskPlan,
  hosts: Collective,
): Promise<MaskKeys> {
  const { publicKeys, privateKeys } =
    parties === 'hosts' ? await keysOfHosts(hosts) : keysOfNodes(starts.length - 1);
  const partyOf = (node: number): number => placeIn(starts, node + 1) - 1;
  const keys = new Map<number, MaskKey[]>();
  for (const pair of pairs) {
    const ends = pair.map(partyOf);
    const own = ends.findIndex((party) => privateKeys.has(party));
    if (own < 0) continue;
    const privateKey = privateKeys.get(ends[own]) as KeyObject;
    const secret = diffieHellman({ privateKey, publicKey: publicKeys[ends[1 - own]] });
    const key = new Uint8Array(hkdfSync('sha256', secret, '', `coppice mask ${pair.join(' ')}`, 32));
    for (const [end, node] of pair.entries()) {
      if (!privateKeys.has(ends[end])) continue;
      if (!keys.has(node)) keys.set(node, []);
      keys.get(node)?.push({ key, sign: end === 0 ? 1 : -1 });
    }
  }
  return keys;
}

interface PartyKeys {
  readonly publicKeys: readonly KeyObject[];
  readonly privateKeys: ReadonlyMap<number, KeyObject>;
}

function keysOfNodes(count: number): PartyKeys {
  const drawn = Array.from({ length: count }, () => generateKeyPairSync('x25519'));
  return {
    publicKeys: drawn.map(({ publicKey }) => publicKey),
    privateKeys: new Map(drawn.map(({ privateKey }, node) => [node, privateKey])),
  };
}

async function keysOfHosts(hosts: Collective): Promise<PartyKeys> {
  const { publicKey, privateKey } = generateKeyPairSync('x25519');
  const { keys, place } = await hosts.gatherKeys(publicKey.export(PUBLIC_FORM));
  return {
    publicKeys: keys.map((key) => createPublicKey({ ...PUBLIC_FORM, key: Buffer.from(key) })),
    privateKeys: new Map([[place, privateKey]]),
  };
}
