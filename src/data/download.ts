import { createHash } from 'node:crypto';
import { messageOf } from '../errors.js';
import { codeOf } from '../files/failures.js';
import { grouped } from '../text.js';
import type { NamedFile } from './catalogue.js';

export interface DownloadOptions {
  readonly signal?: AbortSignal;
  /** How long a mirror may go without progress before it is given up. */
  readonly stallSeconds?: number;
}

/** Less than this is not progress, or a trickle could hold a download open for days. */
const PROGRESS_BYTES = 16_384;

/** The checked content of `file`. On failure, the error's message is a short reason. */
export async function download(
  mirror: string,
  file: NamedFile,
  { signal, stallSeconds = 15 }: DownloadOptions,
): Promise<Uint8Array> {
  const stop = new AbortController();
  const watchdog = setTimeout(
    () => stop.abort(new Error(`stalled for ${stallSeconds} s`)),
    stallSeconds * 1000,
  );
  try {
    const response = await fetch(`${mirror}/${file.name}`, {
      headers: { 'accept-encoding': 'identity' },
      signal: signal ? AbortSignal.any([signal, stop.signal]) : stop.signal,
    });
    if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
    const content = await receive(response.body, file.bytes, () => watchdog.refresh());
    if (createHash('sha256').update(content).digest('hex') !== file.sha256) throw new Error('wrong SHA-256');
    return content;
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason in `cause`.
    const reason = (error as Error).cause ?? error;
    throw new Error(messageOf(reason).trim().split('\n')[0] || codeOf(reason), { cause: error });
  } finally {
    clearTimeout(watchdog);
    // Closes the connection if the body was left unread.
    stop.abort();
  }
}

async function receive(
  body: ReadableStream<Uint8Array>,
  bytes: number,
  onProgress: () => void,
): Promise<Uint8Array> {
  const content = new Uint8Array(bytes);
  let received = 0;
  let reported = 0;
  for await (const chunk of body) {
    if (received + chunk.length > bytes) throw new Error(`more than the expected ${grouped(bytes)} bytes`);
    content.set(chunk, received);
    received += chunk.length;
    if (received - reported >= PROGRESS_BYTES) {
      reported = received;
      onProgress();
    }
  }
  if (received < bytes) throw new Error(`only ${grouped(received)} of ${grouped(bytes)} bytes`);
  return content;
}
