/** Takes the credentials out of what a log keeps: bodies, URLs and commands. */

import { append } from '../../common/maps';
import { findStrings, type JsonString, replaceStrings } from './json-strings';
import { credentialAt, isSecretName } from './names';
import { type Secrets, withoutScheme } from './secrets';

/**
 * Redacts a record's line, at any depth. Redacting a line twice changes nothing more. `shortKeys` are scrubbed from the
 * response however short they are, which suits an error: it may quote a key, and it holds no prompt.
 */
export function redactRecord(line: string, secrets: Secrets, shortKeys: readonly string[] = []): string {
  const redactText = (text: string, root: string): string => {
    const strings = findStrings(text);
    const places = new Map<string, ReturnType<typeof credentialAt>>();
    const values = strings.map(({ path, value, isKey }) => {
      if (isKey || !/^\/re(quest|sponse)\//.test(root + path)) return value;
      if (!places.has(path)) places.set(path, credentialAt(root + path));
      return redactField(value, root + path, places.get(path), secrets);
    });
    // Server-sent events are one string in a record, with JSON of their own inside. A secret that is learned from
    // them may be in the request too, so they come first.
    const stream = root ? -1 : strings.findIndex(({ path, isKey }) => path === '/response' && !isKey);
    if (stream >= 0) values[stream] = redactText(values[stream] ?? '', '/response');
    for (const group of groupPieces(strings, root)) {
      const isReply = (root + strings[group[0] ?? 0]?.path).startsWith('/response');
      const pieces = group.map((at) => values[at] ?? '');
      secrets.scrubPieces(pieces, isReply ? shortKeys : []).forEach((piece, at) => (values[group[at] ?? 0] = piece));
    }
    return replaceStrings(text, strings, values);
  };
  return redactText(line, '');
}

/** The indexes of the strings that make one text. A stream sends a text in pieces, which share one path. */
function groupPieces(strings: JsonString[], root: string): number[][] {
  const alone: number[][] = [];
  const streamed = new Map<string, number[]>();
  strings.forEach(({ path, isKey }, at) => {
    if (!isKey && (root + path).startsWith('/response/')) append(streamed, path, at);
    else alone.push([at]);
  });
  return [...alone, ...streamed.values()];
}

function redactField(value: string, path: string, place: ReturnType<typeof credentialAt>, secrets: Secrets): string {
  if (place === undefined)
    return urlSetting.test(path) && URL.canParse(value) ? redactUrlSetting(value, secrets) : value;
  if (value === '' || value.startsWith('REDACTED')) return value;
  const credential = withoutScheme(value);
  // A header or a variable may be an ordinary phrase, which a prompt may hold as well.
  if (place !== 'contained' || /^(?=.*\d)[^\s/:]+$/.test(credential)) secrets.learn(credential);
  return place === 'said' ? value : secrets.placeholder(credential);
}

/** The address of a tool's server or of a gateway. An image's address is part of the prompt, and stays. */
const urlSetting = /^(?!.*\/(content|parts|properties)\/).*(url|uri|endpoint|api_?base)$/i;

function redactUrlSetting(value: string, secrets: Secrets): string {
  const url = new URL(value);
  if (!/^(http|ws)s?:$/.test(url.protocol)) return value;
  const before = url.href;
  const hide = (part: string) => (part === '' || part.startsWith('REDACTED') ? part : secrets.placeholder(part));
  url.username = hide(url.username);
  url.password = hide(url.password);
  url.pathname = url.pathname.replace(keyInPath, hide);
  url.search = url.search.replace(/([^?&=]+)=([^&]*)/g, (pair, name: string, part: string) =>
    keptParameters.includes(name) ? pair : `${name}=${hide(part)}`,
  );
  return url.href === before ? value : url.href;
}

const keptParameters = ['alt', 'api-version', 'beta'];
/** A path segment with a key's prefix, or a long run of letters and digits that no name has. */
const keyInPath =
  /(?<=\/)(sk-[\w-]+|AIza[\w-]+|(?=[\w-]*[a-z\d]{24})[\w-]+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=\/)/gi;

/** The address of a call. Query parameters are kept by name, so an unknown one is left out. */
export function safeUrl({ origin, pathname, searchParams }: URL, secrets: Secrets): string {
  const query = new URLSearchParams([...searchParams].filter(([name]) => keptParameters.includes(name))).toString();
  return secrets.scrub(
    origin + pathname.replace(keyInPath, (key) => secrets.placeholder(key)) + (query && `?${query}`),
  );
}

/** An option or an assignment with its value, as in `--api-key=…`, `TOKEN=…` or `Authorization: Bearer …`. */
const assignment = /(?<![\w-])(--[\w-]+ +|[\w-]+(?:=|: *))["']?(?:Bearer |Basic )?([^\s"'&-][^\s"'&]*)/g;

/** Also learns the command's credentials, because a prompt may quote them. */
export function redactCommand(command: readonly string[], secrets: Secrets): string[] {
  const hide = (value: string) => {
    secrets.learn(value);
    return secrets.placeholder(value);
  };
  return command.map((argument, at) => {
    const option = /^--?([\w-]+)$/.exec(command[at - 1] ?? '')?.[1];
    if (option && isSecretName(option) && !argument.startsWith('-')) return hide(argument);
    const hidden = argument
      .replace(/(?<=:\/\/[^/:@\s]*:)[^/@\s]+(?=@)/g, hide)
      .split(/(?<=\?)/)
      .map((part) =>
        part.replace(assignment, (whole, name: string, value: string) =>
          isSecretName(name.replace(/^-+|[=: ]+$/g, '')) ? whole.slice(0, -value.length) + hide(value) : whole,
        ),
      );
    return secrets.scrub(hidden.join(''));
  });
}
