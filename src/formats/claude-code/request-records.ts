import { asArray, asCount, asObject, asString, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import type { Call } from '../../providers/call';
import { detached } from '../layouts';
import { toTime } from '../time';
import { withMarkers } from './markers';
import { findMessages, loadMessage, type MessageSource } from './messages';
import type { RecentLines } from './recent-lines';
import { recentRecord } from './recent-records';

/** An `api-request`: the first `keep` messages of `base`, then `tail`. It holds places and no text. */
interface Request {
  place: Place;
  shape: Place | undefined;
  base: Request | undefined;
  keep: number;
  /** As far as the first message that could not be found. */
  tail: MessageSource[];
  /** How many of its messages, from the first on, were found. */
  found: number;
}

/** The latest requests built, of all files. The next one of each conversation shares their objects. */
const built = new Map<Request, { shape: JsonObject; messages: JsonObject[] }>();
const MAX_BUILT = 8;

/** Rebuilds whole requests from the undocumented records of Claude Code 2.1.300 and later. */
export class RequestRecords {
  private readonly shapes = new Map<unknown, Place>();
  private readonly messages = new Map<unknown, MessageSource>();
  private readonly requests = new Map<unknown, Request>();
  private readonly unanswered = new Map<unknown, Call>();

  constructor(
    private readonly file: LogFile,
    private readonly lines: RecentLines,
  ) {}

  addShape({ shapeHash }: JsonObject, place: Place): void {
    if (typeof shapeHash === 'string') this.shapes.set(detached(shapeHash), place);
  }

  addBlob({ hash }: JsonObject, place: Place): void {
    if (typeof hash === 'string') this.messages.set(detached(hash), { blob: place });
  }

  addRequest(record: JsonObject, place: Place): void {
    const base = this.requests.get(record.base);
    const keep = asCount(record.keep) ?? 0;
    const hashes = asArray(record.tail);
    const shape = this.shapes.get(record.shapeHash);
    const request: Request = { place, shape, base, keep, tail: [], found: Math.min(keep, base?.found ?? 0) };
    if (request.found === keep) {
      const missing = new Set(hashes.filter((hash) => !this.messages.has(hash)));
      if (missing.size > 0) findMessages(this.file, this.lines.takeMessages(), missing, this.messages);
      for (const hash of hashes) {
        const source = this.messages.get(hash);
        if (!source) break;
        request.tail.push(source);
      }
      request.found += request.tail.length;
    }
    this.requests.set(record.id, request);

    const call: Call = { time: toTime(record.timestamp) };
    if (shape && request.found > 0 && request.found === keep + hashes.length) {
      const betas = asArray(asObject(record.params)?.betas);
      call.headers = { 'anthropic-beta': betas.map(asString).join(',') };
      call.loadRequest = loader(this.file, request);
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
}

/** Apart from `addRequest`, so that the function keeps none of its variables alive. */
function loader(file: LogFile, request: Request): Call['loadRequest'] {
  return () => {
    const record = recentRecord(file, request.place);
    const parts = record && (built.get(request) ?? build(file, request));
    if (!parts) return undefined;
    const { betas: _sentAsHeader, ...params } = asObject(record.params) ?? {};
    return withMarkers({ ...params, ...parts.shape, messages: parts.messages }, asArray(record.cacheControl));
  };
}

function build(file: LogFile, request: Request) {
  const sources: MessageSource[][] = [];
  let from: Request | undefined = request;
  let needed = request.found;
  for (; from && needed > 0 && !built.has(from); from = from.base) {
    sources.push(from.tail.slice(0, Math.max(0, needed - from.keep)));
    needed = Math.min(needed, from.keep);
  }
  const messages = (from && built.get(from))?.messages.slice(0, needed) ?? [];
  for (const source of sources.reverse().flat()) {
    const message = loadMessage(file, source);
    if (!message) return undefined;
    messages.push(message);
  }
  const shape = loadShape(file, request);
  if (!shape) return undefined;
  const parts = { shape, messages };
  built.set(request, parts);
  if (built.size > MAX_BUILT) built.delete(built.keys().next().value as Request);
  return parts;
}

function loadShape(file: LogFile, { shape: place, base }: Request): JsonObject | undefined {
  const before = base && built.get(base)?.shape;
  if (before && base.shape === place) return before;
  const shape = place && asObject(recentRecord(file, place)?.shape);
  if (!shape || !before) return shape;
  // Equal as values is not enough: the order of keys is part of a tool.
  const sameTools = JSON.stringify(shape.tools) === JSON.stringify(before.tools);
  return sameTools ? { ...shape, tools: before.tools } : shape;
}
