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

/** The parts of one file that are in memory. It does not lead to the file, which would keep closed logs alive. */
class Kept {
  /** The latest last. */
  private static readonly all = new Set<Kept>();
  private static bytes = 0;
  private parts: Part[] = [];
  private bytes = 0;

  /** Makes this the latest, and room for more. */
  renew(): void {
    const { all } = Kept;
    all.delete(this);
    if (this.bytes > MAX_BYTES) this.forget();
    for (const other of all) {
      if (Kept.bytes <= MAX_BYTES || all.size === 1) break;
      other.forget();
    }
    all.add(this);
  }

  add(part: Part, value: JsonObject | undefined, places: Place[]): void {
    if (!value) return;
    const bytes = places.reduce((sum, { length }) => sum + length, 0);
    part.value = value;
    this.parts.push(part);
    this.bytes += bytes;
    Kept.bytes += bytes;
  }

  private forget(): void {
    for (const part of this.parts) part.value = undefined;
    Kept.bytes -= this.bytes;
    Kept.all.delete(this);
    this.parts = [];
    this.bytes = 0;
  }
}

/** Reads the parts of one transcript. They stay the same objects from request to request, so each is hashed once. */
export class Parts {
  private readonly kept = new Kept();

  constructor(private readonly file: LogFile) {}

  /** `undefined` unless all are found. */
  load(parts: Part[]): JsonObject[] | undefined {
    this.kept.renew();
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
    else if ('places' in source) this.kept.add(part, loadMessage(this.file, source), source.places);
    else this.kept.add(part, asObject(recordAt(this.file, source.place)?.[source.field]), [source.place]);
  }

  private search({ groups, wanted, hashes }: Search): void {
    for (const part of wanted) part.source = undefined;
    for (const { source, message, hash } of candidates(this.file, groups)) {
      const part = wanted[hashes.indexOf(hash)];
      if (!part || part.source) continue;
      part.source = source;
      this.kept.add(part, message, source.places);
      if (wanted.every((one) => one.source)) return;
    }
  }
}
