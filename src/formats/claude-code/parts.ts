import { asObject, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { recordAt } from '../envelopes';
import { type Assembly, candidates, loadMessage } from './messages';
import type { MessageLines } from './recent-lines';

/** The lines among which some messages should be. It is made when the first of them is needed. */
export interface Search {
  groups: MessageLines[];
  wanted: Part[];
  hashes: unknown[];
}

/** A message, or a system prompt with its tools, that requests name by a hash. */
export interface Part {
  /** Nothing, if a search did not find it. */
  source: { place: Place; field: 'message' | 'shape' } | Assembly | Search | undefined;
  /** While it is in memory. */
  value: JsonObject | undefined;
}

/** How many bytes of lines the parts in memory may come from, beyond those of the two latest files. */
const MAX_BYTES = 16 << 20;

/** The files that have parts in memory, the latest last. */
const inMemory = new Set<Parts>();
let allBytes = 0;

/** Reads the parts of one transcript. They stay the same objects from request to request, so each is hashed once. */
export class Parts {
  private kept: Part[] = [];
  private bytes = 0;

  constructor(private readonly file: LogFile) {}

  /** `undefined` unless all are found. */
  load(parts: Part[]): JsonObject[] | undefined {
    inMemory.delete(this);
    if (this.bytes > MAX_BYTES) this.forget();
    for (const other of inMemory) {
      if (allBytes <= MAX_BYTES || inMemory.size < 2) break;
      other.forget();
    }
    inMemory.add(this);

    const values = Array<JsonObject>(parts.length);
    for (let i = 0; i < parts.length; i++) {
      const part = parts[i] as Part;
      if (!part.value) this.read(part);
      if (!part.value) return undefined;
      values[i] = part.value;
    }
    return values;
  }

  private read(part: Part): void {
    const { source } = part;
    if (!source) return;
    if ('wanted' in source) this.search(source);
    else if ('places' in source) this.keep(part, loadMessage(this.file, source), source.places);
    else this.keep(part, asObject(recordAt(this.file, source.place)?.[source.field]), [source.place]);
  }

  private search({ groups, wanted, hashes }: Search): void {
    for (const part of wanted) part.source = undefined;
    for (const { source, message, hash } of candidates(this.file, groups)) {
      const part = wanted[hashes.indexOf(hash)];
      if (!part || part.source) continue;
      part.source = source;
      this.keep(part, message, source.places);
      if (wanted.every((one) => one.source)) return;
    }
  }

  private keep(part: Part, value: JsonObject | undefined, places: Place[]): void {
    if (!value) return;
    const bytes = places.reduce((sum, { length }) => sum + length, 0);
    part.value = value;
    this.kept.push(part);
    this.bytes += bytes;
    allBytes += bytes;
  }

  private forget(): void {
    for (const part of this.kept) part.value = undefined;
    allBytes -= this.bytes;
    this.kept = [];
    this.bytes = 0;
    inMemory.delete(this);
  }
}
