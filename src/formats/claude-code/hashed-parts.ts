import { LRUCache } from 'lru-cache';
import { asObject, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { recordAt } from '../envelopes';
import type { SharedState } from '../shared-state';
import { type Assembly, candidates, loadMessage } from './messages';
import type { MessageLines } from './transcript-lines';

/** The lines among which some messages should be. They are searched when the first of the messages is needed. */
export interface MessageSearch {
  groups: MessageLines[];
  wanted: HashedPart[];
  hashes: unknown[];
}

/** A message, or a system prompt with its tools, that requests name by a hash. */
export interface HashedPart {
  /** Unset if a search did not find the part. */
  source: { place: Place; field: 'message' | 'shape' } | Assembly | MessageSearch | undefined;
}

/** The parts that are in memory, limited by the bytes of the lines that they came from. */
const newLoadedParts = () => new LRUCache<HashedPart, JsonObject>({ maxSize: 16 << 20 });

/** Reads the parts of one transcript. They stay the same objects from request to request, so each is hashed once. */
export class PartReader {
  private readonly loaded: LRUCache<HashedPart, JsonObject>;

  constructor(
    private readonly file: LogFile,
    shared: SharedState,
  ) {
    this.loaded = shared.get(newLoadedParts);
  }

  /** `undefined` unless all are found. */
  load(parts: HashedPart[]): JsonObject[] | undefined {
    const values: JsonObject[] = [];
    for (const part of parts) {
      if (part.source && 'wanted' in part.source) this.search(part.source);
      const value = this.loaded.get(part) ?? this.read(part);
      if (!value) return undefined;
      values.push(value);
    }
    return values;
  }

  private read(part: HashedPart): JsonObject | undefined {
    const { source } = part;
    if (!source || 'wanted' in source) return undefined;
    if ('places' in source) return this.keep(part, loadMessage(this.file, source), source.places);
    return this.keep(part, asObject(recordAt(this.file, source.place)?.[source.field]), [source.place]);
  }

  private search({ groups, wanted, hashes }: MessageSearch): void {
    for (const part of wanted) part.source = undefined;
    for (const { source, message, hash } of candidates(this.file, groups)) {
      const part = wanted[hashes.indexOf(hash)];
      if (!part || part.source) continue;
      part.source = source;
      this.keep(part, message, source.places);
      if (wanted.every((one) => one.source)) return;
    }
  }

  private keep(part: HashedPart, value: JsonObject | undefined, places: Place[]): JsonObject | undefined {
    if (value) this.loaded.set(part, value, { size: places.reduce((sum, { length }) => sum + length, 1) });
    return value;
  }
}
