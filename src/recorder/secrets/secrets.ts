import { createHmac } from 'node:crypto';
import type { HeaderMap } from '../exchange';
import type { Environment } from '../upstreams';
import { isDistinctive, isSecretName } from './names';

export interface FoundSecret {
  start: number;
  end: number;
  placeholder: string;
}

/** Keys that their issuers made recognisable, which are found even where the program never held them. */
const issuedKey =
  /sk-(?:ant|proj|svcacct|or)-[\w-]{24,}|sk-[A-Za-z\d]{32,}|AIza[\w-]{35}|gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{40,}|xox[abp]-[\w-]{20,}/g;
/** A service that gives each user a token would otherwise slow every call down. The oldest are forgotten. */
const MAX_FROM_CALLS = 200;

/**
 * The secret values known to one recording. Each is replaced by a placeholder of its own, so that two prompts are equal
 * after redaction exactly when they were equal before it.
 */
export class Secrets {
  /** Grows whenever a new secret is learned. */
  revision = 0;
  /** The placeholder of each spelling of each secret. */
  private readonly fromEnvironment = new Map<string, string>();
  private readonly fromCalls = new Map<string, string>();

  /** The salt stays out of the log, so that a reader of the log cannot test guesses against a hash. */
  constructor(private readonly salt: string) {}

  hash(value: string, digits = 8): string {
    return createHmac('sha256', this.salt).update(value).digest('hex').slice(0, digits);
  }

  placeholder(value: string): string {
    return `REDACTED-${this.hash(value)}`;
  }

  /** A tool that prints the environment, or a `.env` file, would put these in a prompt. */
  learnEnvironment(env: Environment): void {
    for (const [name, value = ''] of Object.entries(env)) {
      if (isSecretName(name)) this.learn(value.trim(), this.fromEnvironment);
      this.learn(/:\/\/[^/:@\s]*:([^/@\s]+)@/.exec(value)?.[1] ?? '', this.fromEnvironment);
    }
  }

  learn(value: string, known = this.fromCalls): void {
    if (!isDistinctive(value) || this.fromEnvironment.has(value) || known.has(value)) return;
    const inUrl = encodeURIComponent(value.toWellFormed());
    known.set(inUrl, this.placeholder(inUrl));
    // A tool's arguments are JSON text in a stream and an object in the next request, and must stay equal.
    for (const spelling of [value, JSON.stringify(value).slice(1, -1)]) known.set(spelling, this.placeholder(value));
    for (const oldest of this.fromCalls.keys()) {
      if (this.fromCalls.size <= MAX_FROM_CALLS) break;
      this.fromCalls.delete(oldest);
    }
    this.revision++;
  }

  /** The secrets in a text, in order and without overlaps. `others` are looked for as well, however short. */
  find(text: string, others: readonly string[] = []): FoundSecret[] {
    const found: FoundSecret[] = [];
    const search = (placeholder: string, secret: string) => {
      for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + secret.length)) {
        found.push({ start, end: start + secret.length, placeholder });
      }
    };
    for (const secret of others) search(this.placeholder(secret), secret);
    if (text.length >= 8) {
      this.fromEnvironment.forEach(search);
      this.fromCalls.forEach(search);
    }
    for (const { 0: key, index: start } of text.length > 20 ? text.matchAll(issuedKey) : []) {
      // Inside a longer word, or inside base64, the letters are there by chance.
      if (/(?<!\\)[\w-]$/.test(text.slice(Math.max(0, start - 2), start))) continue;
      found.push({ start, end: start + key.length, placeholder: this.placeholder(key) });
    }
    let covered = 0;
    return found
      .sort((a, b) => a.start - b.start || b.end - a.end)
      .filter(({ start, end }) => start >= covered && (covered = end));
  }

  scrub(text: string, others?: readonly string[]): string {
    return this.scrubPieces([text], others)[0] ?? '';
  }

  /** Scrubs a text that a stream sent in pieces. A placeholder goes in the piece where its secret began. */
  scrubPieces(pieces: string[], others?: readonly string[]): string[] {
    const text = pieces.join('');
    const found = this.find(text, others).reverse();
    if (found.length === 0) return pieces;
    let [copied, pieceEnd] = [0, 0];
    return pieces.map((piece) => {
      pieceEnd += piece.length;
      let scrubbed = '';
      for (let next = found.at(-1); next && next.start < pieceEnd; next = found.at(-1)) {
        scrubbed += text.slice(copied, next.start) + next.placeholder;
        copied = next.end;
        found.pop();
      }
      scrubbed += text.slice(copied, pieceEnd);
      copied = Math.max(copied, pieceEnd);
      return scrubbed;
    });
  }
}

/** A credential without the scheme before it, as in `Bearer …`. */
export const withoutScheme = (credential: string) => credential.replace(/^(Bearer|Basic|Token|Api-?Key|Key) +/i, '');

/** The credentials that a call carries in its headers and its URL. Any under four letters would match ordinary words. */
export function credentialsOf(headers: HeaderMap, url: URL): string[] {
  const named = [...Object.entries(headers), ...url.searchParams].flatMap(([name, values = []]) =>
    isSecretName(name) ? [values].flat().flatMap((value) => partsOf(name, value)) : [],
  );
  return [...named, url.password].filter(({ length }) => length >= 4);
}

function partsOf(name: string, value: string): string[] {
  if (name === 'cookie') return value.split(/;\s*/).map((cookie) => cookie.slice(cookie.indexOf('=') + 1));
  // The rest of an AWS signature is new for each call, and is of no use for another.
  return [/^AWS4-\S+ Credential=(\w+)/.exec(value)?.[1] ?? withoutScheme(value)];
}
