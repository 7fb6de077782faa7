import { asArray, asCount, asObject, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import type { Call } from '../../providers/call';
import { recordAt } from '../envelopes';
import type { SharedState } from '../shared-state';
import { toTime } from '../time';
import { withBreakpoints } from './breakpoints';
import { type HashedPart, PartReader, type MessageSearch } from './hashed-parts';
import type { RecentLines } from './recent-lines';

/** An `api-request`: the first `keep` messages of `base`, then `tail`. It holds places and no text. */
interface RequestRecord {
  place: Place;
  shape: HashedPart | undefined;
  base: RequestRecord | undefined;
  keep: number;
  tail: HashedPart[];
  /** How many of its messages, from the first on, the transcript has named. */
  named: number;
}

/** Rebuilds whole requests from the undocumented records of Claude Code 2.1.300 and later. */
export class RequestRecords {
  private readonly shapes = new Map<unknown, HashedPart>();
  private readonly messages = new Map<unknown, HashedPart>();
  private readonly requests = new Map<unknown, RequestRecord>();
  private readonly unanswered = new Map<unknown, Call>();
  private readonly builder: RequestBuilder;

  constructor(
    file: LogFile,
    private readonly lines: RecentLines,
    shared: SharedState,
  ) {
    this.builder = new RequestBuilder(file, shared);
  }

  addShape(shapeHash: unknown, place: Place): void {
    if (typeof shapeHash === 'string') this.shapes.set(shapeHash, { source: { place, field: 'shape' } });
  }

  addBlob(hash: unknown, place: Place): void {
    if (typeof hash === 'string') this.messages.set(hash, { source: { place, field: 'message' } });
  }

  addRequest(record: JsonObject, place: Place): void {
    const base = this.requests.get(record.base);
    const keep = asCount(record.keep) ?? 0;
    const isWhole = keep <= (base?.named ?? 0);
    const tail = isWhole ? this.partsFor(asArray(record.tail)) : [];
    const shape = this.shapes.get(record.shapeHash);
    const request = { place, shape, base, keep, tail, named: isWhole ? keep + tail.length : (base?.named ?? 0) };
    this.requests.set(record.id, request);

    const call: Call = { time: toTime(record.timestamp) };
    if (shape && isWhole && request.named > 0) {
      call.outline = { ...asObject(record.params), anthropic_version: '', messages: [] };
      call.loadRequest = this.builder.loader(request);
    }
    this.unanswered.set(record.id, call);
  }

  /** What is known of the request that a reply names. */
  take(id: string | undefined): Call | undefined {
    if (id === undefined) return undefined;
    const call = this.unanswered.get(id);
    this.unanswered.delete(id);
    return call;
  }

  /** A message that has no record of its own is among the lines since the last request that had such a one. */
  private partsFor(hashes: readonly unknown[]): HashedPart[] {
    const missing = hashes.filter((hash) => !this.messages.has(hash));
    if (missing.length > 0) {
      const search: MessageSearch = { groups: this.lines.takeMessages(), hashes: missing.slice(), wanted: [] };
      search.wanted = missing.map((hash) => {
        if (!this.messages.has(hash)) this.messages.set(hash, { source: search });
        return this.messages.get(hash) as HashedPart;
      });
    }
    return hashes.map((hash) => this.messages.get(hash) as HashedPart);
  }
}

/** Apart from `RequestRecords`, as it lives as long as the calls do. */
class RequestBuilder {
  private readonly parts: PartReader;
  private last: { request: RequestRecord; messages: HashedPart[] } | undefined;

  constructor(
    private readonly file: LogFile,
    shared: SharedState,
  ) {
    this.parts = new PartReader(file, shared);
  }

  loader(request: RequestRecord): Call['loadRequest'] {
    return this.build.bind(this, request);
  }

  private build(request: RequestRecord): JsonObject | undefined {
    const messages = this.parts.load(this.messagesOf(request));
    const shape = messages && request.shape && this.parts.load([request.shape])?.[0];
    const record = shape && recordAt(this.file, request.place);
    return record && withBreakpoints({ ...asObject(record.params), ...shape, messages }, asArray(record.cacheControl));
  }

  private messagesOf(request: RequestRecord): HashedPart[] {
    const { last } = this;
    const tails: HashedPart[][] = [];
    let from: RequestRecord | undefined = request;
    let needed = request.named;
    for (; from && needed > 0 && from !== last?.request; from = from.base) {
      tails.push(from.tail.slice(0, Math.max(0, needed - from.keep)));
      needed = Math.min(needed, from.keep);
    }
    const messages = last && from === last.request ? last.messages.slice(0, needed) : [];
    for (const tail of tails.reverse()) for (const part of tail) messages.push(part);
    this.last = { request, messages };
    return messages;
  }
}
