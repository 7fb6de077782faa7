/** What a log keeps of a call's headers. They are kept by name, so an unknown one is left out. */

import { asObject, asString, tryParse } from '../../common/json';
import { type HeaderMap, headerOf, type SentRequest } from '../exchange';
import { credentialsOf, type Secrets } from './secrets';

const keptHeader =
  /^(anthropic-(beta|version)|openai-beta|x-dashscope-session-cache|x-grok-conv-id|x-litellm-(model-id|response-cost)|x-amzn-bedrock-(service-tier|[\w-]+-token-count))$/;

export function keptHeaders(headers: HeaderMap): Record<string, string | undefined> {
  const names = Object.keys(headers).filter((name) => keptHeader.test(name));
  return Object.fromEntries(names.map((name) => [name, headerOf(headers, name)]));
}

/** Each of these names the owner of a cache, whichever of the owner's keys is used. */
const ownerHeaders = ['anthropic-workspace-id', 'openai-organization', 'chatgpt-account-id', 'x-goog-user-project'];
/** A sign-in's token, or AWS's temporary key, is renewed while the account stays the same. */
const renewed = /^(sk-ant-oat|ya29\.|ASIA|bedrock-api-key-)/;
const keyHeaders = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key'];

/** A salted hash of whatever tells whose cache a call uses. Absent where nothing does. */
export function accountOf({ headers, url }: SentRequest, secrets: Secrets): string | undefined {
  const owners = ownerHeaders.flatMap((name) => headerOf(headers, name) ?? []);
  const keys = credentialsOf(Object.fromEntries(keyHeaders.map((name) => [name, headers[name]])), url);
  const identity = owners.length > 0 ? owners : keys.flatMap((key) => lastingPartOf(key) ?? []);
  return identity.length > 0 ? secrets.hash([...identity, headers['openai-project']].join('\n'), 12) : undefined;
}

function lastingPartOf(key: string): string | undefined {
  if (!key.startsWith('eyJ')) return renewed.test(key) ? undefined : key;
  const claims = asObject(tryParse(Buffer.from(key.split('.')[1] ?? '', 'base64url').toString()));
  return asString(claims?.tid ?? claims?.sub);
}
