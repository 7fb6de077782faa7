/** Keeps credentials out of a log. Headers and query parameters are kept by name, so an unknown one is left out. */

import type { IncomingHttpHeaders } from 'node:http';
import { asArray, isObject, type JsonObject } from '../common/json';
import type { Environment } from './upstreams';

const REDACTED = 'REDACTED';
/** A shorter key, such as a local server's "none", could be an ordinary word of a prompt. */
const DISTINCTIVE = 16;

const keptHeaders = [
  'anthropic-beta',
  'anthropic-version',
  'openai-beta',
  'x-dashscope-session-cache',
  'x-grok-conv-id',
];
const keptParameters = ['alt', 'api-version', 'beta'];
const credentialName = /auth|(?<!idempotency-|cache-)key|token|secret|password|cookie|signature|credential/i;
const credentialField =
  /^(authorization|headers|extra_headers|env)$|(api_?key|_token|secret|password|access_key(_id)?|credentials)$/i;
/** A path segment with a key's prefix, or a long run of letters and digits that no name has. */
const keyInPath =
  /(?<=\/)(sk-[\w-]+|AIza[\w-]+|[\w-]*[a-z\d]{24}[\w-]*|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=\/)/gi;

export function safeHeaders(headers: IncomingHttpHeaders): JsonObject {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => keptHeaders.includes(name)));
}

export function safeUrl({ origin, pathname, searchParams }: URL): string {
  const query = new URLSearchParams([...searchParams].filter(([name]) => keptParameters.includes(name))).toString();
  return origin + pathname.replace(keyInPath, REDACTED) + (query && `?${query}`);
}

/** The keys that the recorded program was given. A tool that prints the environment would put them in a prompt. */
export function secretsInEnvironment(env: Environment): string[] {
  return Object.entries(env).flatMap(([name, value]) =>
    value && /(API_KEY|_TOKEN|SECRET_\w*KEY)$/.test(name) ? value : [],
  );
}

/** The credentials that a call carries in its headers and its URL. */
export function secretsInCall(headers: IncomingHttpHeaders, url: URL): string[] {
  const values = [...Object.entries(headers), ...url.searchParams].flatMap(([name, value]) =>
    credentialName.test(name) ? (value ?? []) : [],
  );
  return values.flatMap((value) => value.split(/;\s*/)).map((value) => value.replace(/^(\w+ |[\w.-]+=(?=[^=]))/, ''));
}

/**
 * Blanks the credentials in a body, in place, and returns them: a gateway's `api_key`, and those for remote tools.
 * Messages and schemas are not searched, as a field named like a key is part of the prompt there.
 */
export function takeSecrets(body: JsonObject): string[] {
  const taken: string[] = [];
  const take = (holder: Record<string, unknown>, field: string) => {
    const value = holder[field];
    if (isObject(value)) for (const inner of Object.keys(value)) take(value, inner);
    if (typeof value !== 'string') return;
    taken.push(value.replace(/^\w+ /, ''));
    holder[field] = REDACTED;
  };
  for (const holder of [body, ...asArray(body.tools), ...asArray(body.mcp_servers)].filter(isObject)) {
    for (const [field, value] of Object.entries(holder)) {
      if (credentialField.test(field)) take(holder, field);
      else if (/^(server_)?url$/.test(field) && typeof value === 'string' && URL.canParse(value)) {
        const url = new URL(value);
        if (safeUrl(url) === url.href) continue;
        taken.push(value);
        Object.assign(holder, { [field]: safeUrl(url) });
      }
    }
  }
  return taken;
}

/** Replaces each secret in JSON text. `shortest` is lowered for errors, which may quote a key and hold no prompt. */
export function scrub(json: string, secrets: string[], shortest = DISTINCTIVE): string {
  return secrets
    .filter((secret) => secret.length >= shortest)
    .reduce((text, secret) => text.replaceAll(JSON.stringify(secret).slice(1, -1), REDACTED), json);
}
