/**
 * The replies to model calls that use no prompt cache, such as embeddings. They say nothing about the cache, so they
 * lie in a file beside the log. A replay needs them, so that these calls do not leave the machine either.
 */

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { asObject, asString, tryParse } from '../common/json';
import { type HttpReply, headerOf, type SentRequest } from './exchange';
import { linesOf } from './lines';
import type { Secrets } from './secrets/secrets';
import { decompress } from './wire/body';

/** A program that indexes a library would otherwise fill the disk with vectors. */
const MAX_FILE_BYTES = 200e6;

const fileBeside = (log: string) => `${log.replace(/\.jsonl$/, '')}.replies`;

/** The request itself is not kept. */
export function sideKeyOf(request: SentRequest): string {
  return createHash('sha256').update(request.url.pathname).update(request.body).digest('hex');
}

export function saveSideReply(log: string, request: SentRequest, reply: HttpReply, secrets: Secrets): void {
  const file = fileBeside(log);
  if ((fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES) return;
  const bytes = decompress(reply);
  // A reranker may send back the documents that it was given.
  if (secrets.find(bytes.toString()).length > 0) return;
  const type = headerOf(reply.headers, 'content-type');
  const line = JSON.stringify({ key: sideKeyOf(request), type, body: bytes.toString('base64') });
  fs.appendFileSync(file, `${line}\n`, { mode: 0o600 });
}

export function readSideReplies(log: string, replies: Map<string, HttpReply>): void {
  const file = fileBeside(log);
  for (const [, line] of fs.existsSync(file) ? linesOf(file) : []) {
    const { key, type, body } = asObject(tryParse(line)) ?? {};
    if (typeof key !== 'string' || typeof body !== 'string') continue;
    const headers = { 'content-type': /^[ -~]+$/.exec(asString(type) ?? '')?.[0] ?? 'application/json' };
    replies.set(key, { status: 200, headers, body: Buffer.from(body, 'base64') });
  }
}
