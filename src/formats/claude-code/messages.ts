import { createHash } from 'node:crypto';
import { asArray, asObject, isObject, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import type { MessageLines } from './recent-lines';
import { recentRecord } from './recent-records';

/** A message's own record, or the ordinary lines whose content adds up to it. */
export type MessageSource = { blob: Place } | (MessageLines & { asText: boolean });

/** Every part of a run of user lines is tried as a message, up to this many lines. */
const MAX_SPLIT_RUN = 8;

/** Adds to `found` the messages that these lines make up, until none is `missing`. Only a hash can confirm one. */
export function findMessages(
  file: LogFile,
  groups: MessageLines[],
  missing: Set<unknown>,
  found: Map<unknown, MessageSource>,
): void {
  const contents = new Map<Place, unknown>();
  const contentOf = (place: Place) => {
    if (!contents.has(place)) contents.set(place, contentAt(file, place));
    return contents.get(place);
  };
  for (const source of candidates(groups, contentOf)) {
    const hash = createHash('sha256').update(canonical(assemble(source, contentOf)));
    const digest = hash.digest('hex');
    if (missing.delete(digest)) found.set(digest, source);
    if (missing.size === 0) return;
  }
}

export function loadMessage(file: LogFile, source: MessageSource): JsonObject | undefined {
  if ('blob' in source) return asObject(recentRecord(file, source.blob)?.message);
  const contents = new Map(source.places.map((place) => [place, contentAt(file, place)]));
  return [...contents.values()].includes(undefined) ? undefined : assemble(source, (place) => contents.get(place));
}

/** The likeliest first. */
function* candidates(groups: MessageLines[], contentOf: (place: Place) => unknown) {
  function* forms(role: MessageLines['role'], places: Place[]) {
    if (places.length === 1 && typeof contentOf(places[0] as Place) === 'string') yield { role, places, asText: true };
    yield { role, places, asText: false };
  }
  for (const { role, places } of groups) yield* forms(role, places);
  for (const { role, places } of groups) {
    if (role !== 'user') continue;
    for (let length = Math.min(places.length - 1, MAX_SPLIT_RUN); length > 0; length--) {
      for (let at = 0; at + length <= places.length; at++) yield* forms(role, places.slice(at, at + length));
    }
  }
}

function contentAt(file: LogFile, place: Place): unknown {
  return asObject(recentRecord(file, place)?.message)?.content;
}

function assemble(source: MessageLines & { asText: boolean }, contentOf: (place: Place) => unknown): JsonObject {
  const contents = source.places.map(contentOf);
  const blocks = (content: unknown) =>
    typeof content === 'string' ? [{ type: 'text', text: content }] : asArray(content);
  return { role: source.role, content: source.asText ? contents[0] : contents.flatMap(blocks) };
}

/** The text that Claude Code hashes: compact JSON with sorted keys and no markers. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => key !== 'cache_control');
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${members.join(',')}}`;
}
