import { asArray, asCount, asObject, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { recordAt } from '../envelopes';
import type { SharedState } from '../shared-state';
import { toTime } from '../time';
import type { LoggedCall } from '../types';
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
  private readonly unanswered = new Map<unknown, { call: LoggedCall; request: RequestRecord; params: string }>();
  /** The request of the latest reply, and its settings as JSON. */
  private answered: { request: RequestRecord; params: string } | undefined;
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

    const call: LoggedCall = { time: toTime(record.timestamp) };
    if (shape && isWhole && request.named > 0) {
      call.outline = { ...asObject(record.params), anthropic_version: '', messages: [] };
      call.loadRequest = this.builder.loader(request);
    }
    this.unanswered.set(record.id, { call, request, params: JSON.stringify(record.params) });
  }

  /** What is known of the request that a reply names. */
  take(id: string | undefined): LoggedCall | undefined {
    const before = this.answered;
    const found = id === undefined ? undefined : this.unanswered.get(id);
    this.unanswered.delete(id);
    this.answered = found;
    if (found?.call.loadRequest && before?.params === found.params && addsTo(before.request, found.request))
      found.call.onlyAdds = true;
    return found?.call;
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

  constructor(
    private readonly file: LogFile,
    shared: SharedState,
  ) {
    this.parts = new PartReader(file, shared);
  }

  loader(request: RequestRecord): LoggedCall['loadRequest'] {
    return this.build.bind(this, request);
  }

  private build(request: RequestRecord): JsonObject | undefined {
    const messages = this.parts.load(messagesOf(request));
    const shape = messages && request.shape && this.parts.load([request.shape])?.[0];
    const record = shape && recordAt(this.file, request.place);
    return record && withBreakpoints({ ...asObject(record.params), ...shape, messages }, asArray(record.cacheControl));
  }
}

/** Whether a request has the tools, the system prompt and all messages of an earlier one. */
function addsTo(earlier: RequestRecord, request: RequestRecord): boolean {
  if (request.shape !== earlier.shape || earlier.named === 0) return false;
  if (request.base === earlier && request.keep === earlier.named) return true;
  // A session that is resumed names all of its messages again.
  const messages = messagesOf(request);
  return messagesOf(earlier).every((part, index) => messages[index] === part);
}

function messagesOf(request: RequestRecord): HashedPart[] {
  const tails: HashedPart[][] = [];
  let needed = request.named;
  for (let from: RequestRecord | undefined = request; from && needed > 0; from = from.base) {
    tails.push(from.tail.slice(0, Math.max(0, needed - from.keep)));
    needed = Math.min(needed, from.keep);
  }
  return tails.reverse().flat();
}
