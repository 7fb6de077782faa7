/** Tells from a name, or from a place in a body, whether a value is a credential. */

/** `apiKey`, `X-API-Key` and `API_KEY` all become words with underscores between them. */
const snakeCase = (name: string) =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[-. ]/g, '_')
    .toLowerCase();

const secretWord =
  /(^|_)(key|(api|access|secret)_?keys?|(api|auth|access)?token|[a-z]*(secrets?|password|apikey)|pass(wd|phrase)?|\w+_pwd|pat|auth(orization)?|credentials?|cookie|dsn|connection_string)\d*(_|$)/;
/** These hold a secret word, but name a setting, a place or a marker. */
const harmless =
  /(^|_)((cache|idempotency|public|publishable|partition|sort|primary|websocket)_key|(eos|bos|pad|unk|stop|page|next|continuation)_token)|_(file|path|dir|url|uri|endpoint|host|sock|name|model|type|mode|method|limit|budget|count|header|provider|region|user|username|domain)$/;

/** For a variable, a header, a query parameter, a command's option, or a setting in a body. */
export function isSecretName(name: string): boolean {
  const words = snakeCase(name);
  return (secretWord.test(words) && !harmless.test(words)) || /webhook(_url)?$/.test(words);
}

/** A shorter value, such as a local server's key "ollama", could be an ordinary word of a prompt. */
export function isDistinctive(value: string): boolean {
  if (/^(~|\.{0,2})\/.*\.\w+$|^REDACTED/.test(value)) return false;
  return value.length >= 16 || (value.length >= 8 && /[a-z]/i.test(value) && /[\d!@#$%^&*+]/.test(value));
}

/** Where a body describes data, and so names fields without holding their values. */
const schema = /\/(properties|\$defs|definitions|\w*_schema|schema|logprobs\w*|input_examples)(\/|$)/;
/** Where a body holds what the user, the model and the tools said. Tools may be declared there too. */
const conversation =
  /^(\/re(quest|sponse))*\/(messages?|input|contents?|prompt|system\w*|output|outputs|choices|candidates|item|delta|content_block\w*|steps?)\/(?!tools\/)/;
const surelySecret =
  /(^|_)(api_?key|secret(_access)?(_key)?|password|private_key|(access|auth\w*|refresh|bearer)_token|authorization)$/;
/** Everything inside one of these is private, whatever its name. */
const container = /\/(\w*headers|env|\w*secrets?|\w*credentials?|api_?key\w*|o?auth|authentication|auth_config)\//;
const label = /\/(type|name|domain|auth_type|anthropic_beta|anthropic_version|content_type|accept)$/;

/**
 * - `named`: the field's name says that it is a credential.
 * - `contained`: the field is inside a set of headers, variables or credentials.
 * - `said`: the field is named like a credential but is part of the prompt, such as an argument of a tool call.
 */
export function credentialAt(path: string): 'named' | 'contained' | 'said' | undefined {
  const place = snakeCase(path);
  const name = place.slice(place.lastIndexOf('/') + 1);
  if (schema.test(place)) return undefined;
  if (conversation.test(place)) return surelySecret.test(name) ? 'said' : undefined;
  if (isSecretName(name)) return 'named';
  return container.test(place) && !label.test(place) ? 'contained' : undefined;
}
