/**
 * The replies to a vendor's other requests, such as embeddings and uploads. They say nothing about the cache, so they
 * lie in a file beside the log. A replay needs them, so that these requests do not leave the machine either.
 */

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { asObject, asString, tryParse } from '../common/json';
import { type HeaderMap, type HttpReply, headerOf, type SentRequest } from './exchange';
import { linesOf } from './lines';
import type { Secrets } from './secrets/secrets';
import { decompress } from './wire/body';

/** A program that indexes a library would otherwise fill the disk with vectors. */
const MAX_FILE_BYTES = 200e6;

const fileBeside = (log: string) => `${log.replace(/\.jsonl$/, '')}.replies`;

export type SideKind = 'side' | 'store';

/** Google's SDKs follow these through the steps of an upload. */
const UPLOAD_HEADER = /^x-goog-upload-(url|status)$/;

/**
 * The request itself is not kept. A model's reply fits only the same input. A request to store something often holds a
 * new name or time, and its reply is little more than an id, so its address alone is a second key.
 */
export function sideKeysOf({ method, url, headers, body }: SentRequest, kind: SideKind): string[] {
  const hash = (content: string | Buffer) => createHash('sha256').update(url.pathname).update(content).digest('hex');
  // A form's parts are divided by a random text.
  const boundary = /boundary="?([^";]+)/.exec(headerOf(headers, 'content-type') ?? '')?.[1];
  const exact = hash(boundary ? body.toString('latin1').replaceAll(boundary, '') : body);
  return kind === 'store' ? [exact, hash(method)] : [exact];
}

export function saveSideReply(log: string, [key, route]: string[], reply: HttpReply, secrets: Secrets): void {
  const file = fileBeside(log);
  if ((fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES) return;
  const bytes = decompress(reply);
  const upload = Object.entries(reply.headers).filter(([name]) => UPLOAD_HEADER.test(name));
  const type = headerOf(reply.headers, 'content-type');
  const line = JSON.stringify({ key, route, type, ...Object.fromEntries(upload), body: bytes.toString('base64') });
  if (!quotesSecret(line, secrets)) fs.appendFileSync(file, `${line}\n`, { mode: 0o600 });
}

/** A reranker may send back the documents that it was given. */
function quotesSecret(line: string, secrets: Secrets): boolean {
  const { body, ...rest } = asObject(tryParse(line)) ?? {};
  return secrets.find(Buffer.from(asString(body) ?? '', 'base64').toString() + JSON.stringify(rest)).length > 0;
}

/** Drops the replies that quote a secret which became known after they were saved. */
export function cleanSideReplies(log: string, secrets: Secrets): void {
  const file = fileBeside(log);
  const lines = fs.existsSync(file) ? Array.from(linesOf(file), ([, line]) => line) : [];
  const kept = lines.filter((line) => !quotesSecret(line, secrets));
  if (kept.length < lines.length) fs.writeFileSync(file, kept.map((line) => `${line}\n`).join(''));
}

export class SideReplies {
  private readonly byKey = new Map<string, HttpReply[]>();
  private readonly given = new Set<HttpReply>();

  read(log: string): void {
    const file = fileBeside(log);
    const printable = (value: unknown) => /^[ -~]+$/.exec(asString(value) ?? '')?.[0];
    for (const [, line] of fs.existsSync(file) ? linesOf(file) : []) {
      const { key, route, type, body, ...rest } = asObject(tryParse(line)) ?? {};
      if (typeof key !== 'string' || typeof body !== 'string') continue;
      const upload = Object.entries(rest).filter(([name, value]) => UPLOAD_HEADER.test(name) && printable(value));
      const headers = {
        ...(Object.fromEntries(upload) as HeaderMap),
        'content-type': printable(type) ?? 'application/json',
      };
      const reply = { status: 200, headers, body: Buffer.from(body, 'base64') };
      for (const name of typeof route === 'string' ? [key, route] : [key]) {
        if (!this.byKey.has(name)) this.byKey.set(name, []);
        this.byKey.get(name)?.push(reply);
      }
    }
  }

  /** Equal requests get their replies in the recorded order, as each may have made a thing of its own. */
  take(keys: string[]): HttpReply | undefined {
    const replies = keys.map((key) => this.byKey.get(key)).find(Boolean);
    const reply = replies?.find((one) => !this.given.has(one)) ?? replies?.at(-1);
    if (reply) this.given.add(reply);
    return reply;
  }
}
