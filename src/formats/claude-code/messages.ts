import { createHash } from 'node:crypto';
import { asArray, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { recordAt } from '../envelopes';
import { MessageContent, contentIn } from './canonical';
import type { MessageLines } from './recent-lines';

/** The ordinary lines whose content adds up to a message. */
export type Assembly = MessageLines & { asText: boolean };

/** Every part of a run of user lines is tried as a message, up to this many lines. */
const MAX_SPLIT_RUN = 8;

/** The messages that these lines could make up, the likeliest first. Only its hash can confirm one. */
export function* candidates(file: LogFile, groups: MessageLines[]) {
  const read = new Map<Place, MessageContent | undefined>();
  const contentOf = (place: Place) => {
    if (!read.has(place)) read.set(place, contentAt(file, place));
    return read.get(place);
  };
  for (const source of assemblies(groups, contentOf)) {
    const contents = source.places.map(contentOf);
    if (contents.every(isRead)) yield { source, message: assemble(source, contents), hash: hashOf(source, contents) };
  }
}

export function loadMessage(file: LogFile, source: Assembly): JsonObject | undefined {
  const contents = source.places.map((place) => contentAt(file, place));
  return contents.every(isRead) ? assemble(source, contents) : undefined;
}

function* assemblies(
  groups: MessageLines[],
  contentOf: (place: Place) => MessageContent | undefined,
): Generator<Assembly> {
  const forms = (role: MessageLines['role'], places: Place[]): Assembly[] => {
    const blocks = { role, places, asText: false };
    const isText = places.length === 1 && typeof contentOf(places[0] as Place)?.value === 'string';
    return isText ? [{ role, places, asText: true }, blocks] : [blocks];
  };
  for (const { role, places } of groups) yield* forms(role, places);
  for (const { role, places } of groups) {
    if (role !== 'user') continue;
    for (let length = Math.min(places.length - 1, MAX_SPLIT_RUN); length > 0; length--) {
      for (let at = 0; at + length <= places.length; at++) yield* forms(role, places.slice(at, at + length));
    }
  }
}

function contentAt(file: LogFile, place: Place): MessageContent | undefined {
  const found = recordAt(file, place, contentIn);
  // A record that is wrapped in another comes parsed.
  return !found || found instanceof MessageContent ? found : contentIn(Buffer.from(JSON.stringify(found)));
}

const isRead = (content: MessageContent | undefined) => content !== undefined;

function assemble({ role, asText }: Assembly, contents: MessageContent[]): JsonObject {
  if (asText) return { role, content: contents[0]?.value };
  const blocks = ({ value }: MessageContent) =>
    typeof value === 'string' ? [{ type: 'text', text: value }] : asArray(value);
  return { role, content: ([] as unknown[]).concat(...contents.map(blocks)) };
}

function hashOf({ role, asText }: Assembly, contents: MessageContent[]): string {
  let blocks = '';
  for (const { value, canonical } of contents) {
    if (typeof value === 'string') blocks += `${blocks && ','}{"text":${canonical},"type":"text"}`;
    else if (asArray(value).length > 0) blocks += `${blocks && ','}${canonical.slice(1, -1)}`;
  }
  const message = `{"content":${asText ? contents[0]?.canonical : `[${blocks}]`},"role":"${role}"}`;
  return createHash('sha256').update(message, 'latin1').digest('hex');
}
