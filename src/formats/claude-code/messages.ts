import { createHash } from 'node:crypto';
import { asArray, asObject, isObject, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { recordAt } from '../envelopes';
import type { MessageLines } from './transcript-lines';

/** The ordinary lines whose content adds up to a message. */
export type Assembly = MessageLines & { asText: boolean };

/** Every part of a run of user lines is tried as a message, up to this many lines. */
const MAX_SPLIT_RUN = 8;

/** The messages that these lines could make up, the likeliest first. Only its hash can confirm one. */
export function* candidates(file: LogFile, groups: MessageLines[]) {
  const read = new Map<Place, unknown>();
  const contentOf = (place: Place) => {
    if (!read.has(place)) read.set(place, contentAt(file, place));
    return read.get(place);
  };
  for (const source of assemblies(groups, contentOf)) {
    const message = assemble(source, source.places.map(contentOf));
    if (message) yield { source, message, hash: createHash('sha256').update(canonical(message)).digest('hex') };
  }
}

export function loadMessage(file: LogFile, source: Assembly): JsonObject | undefined {
  return assemble(
    source,
    source.places.map((place) => contentAt(file, place)),
  );
}

function* assemblies(groups: MessageLines[], contentOf: (place: Place) => unknown): Generator<Assembly> {
  const forms = (role: MessageLines['role'], places: Place[]): Assembly[] => {
    const blocks = { role, places, asText: false };
    const isText = places.length === 1 && typeof contentOf(places[0] as Place) === 'string';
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

function contentAt(file: LogFile, place: Place): unknown {
  return asObject(recordAt(file, place)?.message)?.content;
}

function assemble({ role, asText }: Assembly, contents: unknown[]): JsonObject | undefined {
  if (contents.includes(undefined)) return undefined;
  if (asText) return { role, content: contents[0] };
  const blocks = (content: unknown) =>
    typeof content === 'string' ? [{ type: 'text', text: content }] : asArray(content);
  return { role, content: contents.flatMap(blocks) };
}

/** A value as Claude Code hashes it: compact JSON with sorted keys and no breakpoints. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => key !== 'cache_control');
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${members.join()}}`;
}
