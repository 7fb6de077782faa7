import { chain, hashBytes } from '../common/hash';
import { Anchors } from './anchors';
import { DeliveredRecords, LogContent, type RecordHolder } from './log-content';
import type { ReadingContext } from './reading-context';
import { staleFile, systemCode } from './disk-file';
import { NOT_JSON, TOO_DEEP } from './json/parser';
import { type WindowEnding, type RecordTaker, Splitter } from './json/splitter';
import type { Place, SkipReason, ByteSource } from './types';
import { partOf, type FileBytes } from './windows';

/** The first bytes of files that cannot be read as they are: UTF-16, then Zstandard, Zip and xz. */
const REFUSED: [RegExp, SkipReason][] = [
  [/^(fffe|feff)/, 'wrong-encoding'],
  [/^(28b52ffd|504b0304|fd377a58)/, 'bad-archive'],
];

const MAX_EARLY_SKIPS = 1000;

/** A long record is hashed in pieces, because the hasher's memory grows to its largest input and never shrinks. */
function hashOf(bytes: Buffer): number {
  const piece = 1 << 20;
  return bytes.length <= piece
    ? hashBytes(bytes)
    : chain(hashOf(bytes.subarray(piece)), hashOf(bytes.subarray(0, piece)));
}

/** The earlier content that a file may continue. */
export interface Precedent {
  /** What its path held before. */
  former?: LogContent;
  /** It appeared while logs were followed, so it may be one of them, renamed or copied. */
  mayBeCopy: boolean;
}

/** One reading of a file from its first byte. It delivers the records that no earlier reading has. */
export class FileReading implements RecordTaker, RecordHolder {
  content: LogContent | undefined;
  moved = false;
  /** It began as a copy of a log that is still there, and then differed: it has to be read as a log of its own. */
  forked = false;
  private started = false;
  /** The bad lines before the first record, which may yet show that they belong to a known content. */
  private readonly earlySkips: [line: number, reason: SkipReason][] = [];
  private refused = false;
  private lastSkipped = -1;
  /** The bytes that are being split. */
  private window: FileBytes | undefined;
  private readonly splitter = new Splitter(this);
  private readonly anchors = new Anchors();
  /** By hash: where a record stands in this file and, if more than once, how often. */
  private readonly offsets = new Map<number, number>();
  private readonly repeats = new Map<number, number>();

  constructor(
    readonly path: string,
    readonly source: ByteSource,
    private readonly context: ReadingContext,
    private readonly precedent: Precedent,
  ) {}

  /** Reads on to the source's last seen size. False if the file has to be read from its start instead. */
  async read(ending: WindowEnding, onProgress: (position: number) => void): Promise<boolean> {
    const { source, splitter, context, anchors } = this;
    const { size } = source;
    await context.pace.yieldIfDue();
    for (let [done, reached] = [false, 0]; !done; ) {
      if (context.stopped) return true;
      const from = splitter.position;
      const bytes = source.read(context.windows.forUpTo(Math.max(0, size - from)), from);
      if (!anchors.holdIn(source)) return false;
      anchors.note(bytes, from);
      if (this.refuses(from)) break;
      // A file that has just shrunk gives no bytes.
      const last = from + bytes.length >= size || bytes.length === 0;
      this.window = { bytes, from };
      try {
        splitter.feed(bytes, last ? ending : 'more');
      } finally {
        this.window = undefined;
      }
      context.listener.betweenRecords();
      if (this.forked) return false;
      done = last && splitter.position >= from;
      if (bytes.length > 0) reached = from + bytes.length;
      if (!done && !context.pace.isSliceOver) continue;
      if (reached > 0) onProgress(reached);
      if (!done) await context.pace.yieldIfDue();
    }
    if (ending !== 'more') (this.content ?? this.precedent.former)?.caughtUp();
    context.listener.betweenRecords();
    return true;
  }

  take(bytes: Buffer, start: number, end: number, line: number, offset: number): SkipReason | undefined {
    if (this.forked) return undefined;
    const { context } = this;
    const length = end - start;
    context.windows.expect(length);
    const hash = context.follow ? hashOf(bytes.subarray(start, end)) : undefined;
    if (hash !== undefined && this.wasDelivered(hash, offset)) {
      if (this.listsSkips) this.content?.sink?.moved?.(hash, line);
      return undefined;
    }

    const place: Place = { line, offset, length, hash };
    const skimmed = this.started && !this.isCopy() && this.content?.sink?.skim?.(bytes, start, place);
    const value = skimmed ? undefined : context.parser.parse(bytes, start, end);
    if (value === NOT_JSON) return 'not-json';
    if (value === TOO_DEEP) return 'too-deep';
    if (this.hasLeftOriginal(place)) return undefined;

    const content =
      this.started && this.content ? this.content : this.start(hash ?? hashOf(bytes.subarray(start, end)));
    if (hash !== undefined) content.delivered.counts.set(hash, this.note(hash, offset));
    if (!skimmed) content.sink?.record(value, place);
    return undefined;
  }

  skip(line: number, reason: SkipReason): void {
    if (this.forked || line === this.lastSkipped) return;
    this.lastSkipped = line;
    if (!this.started && this.earlySkips.length < MAX_EARLY_SKIPS) this.earlySkips.push([line, reason]);
    const content = this.content ?? this.open();
    if (this.listsSkips) content.sink?.skip(line, reason);
  }

  reread(offset: number, length: number): Buffer {
    const bytes = this.source.read(Buffer.allocUnsafe(length), offset);
    if (bytes.length < length || !this.anchors.holdIn(this.source)) throw staleFile();
    return bytes;
  }

  bytesOf({ offset, length, hash }: Place, at?: number): Buffer | undefined {
    at ??= hash === undefined ? offset : this.offsets.get(hash);
    if (at === undefined) return undefined;
    const inWindow = partOf(this.window, at, length);
    if (inWindow) return inWindow;
    const { source, anchors } = this;
    try {
      const bytes = source.read(this.context.windows.forRecord(length), at);
      if (bytes.length < length) return undefined;
      const isSame = hash === undefined ? !source.wasRewritten() && anchors.holdIn(source) : hashOf(bytes) === hash;
      return isSame ? bytes : undefined;
    } catch (error) {
      systemCode(error);
      return undefined;
    }
  }

  /** Says that the file no longer has the bytes that were read. */
  end(): void {
    this.content?.delivered.readings.delete(this);
    this.content?.updatePath();
  }

  /** False for a copy, whose bad lines are listed for its original. */
  private get listsSkips(): boolean {
    return this.content?.holder() === this;
  }

  private refuses(position: number): boolean {
    if (position >= 4) return this.refused;
    const mark = this.anchors.head.toString('hex', 0, 4);
    const refusal = REFUSED.find(([pattern]) => pattern.test(mark));
    if (refusal) this.skip(0, refusal[1]);
    return (this.refused ||= refusal !== undefined);
  }

  /** Whether an earlier reading delivered this record. If the first one was, this reading goes on from that one. */
  private wasDelivered(hash: number, offset: number): boolean {
    if (!this.started) {
      const { former, mayBeCopy } = this.precedent;
      const original = mayBeCopy ? this.context.contents.get(hash) : undefined;
      const earlier =
        former?.delivered.counts.has(hash) && original?.delivered !== former.delivered ? former : original;
      if (!earlier) return false;
      this.join(earlier);
      if (this.listsSkips) for (const [line, reason] of this.earlySkips) earlier.sink?.skip(line, reason);
      this.started = true;
    }
    if ((this.content?.delivered.counts.get(hash) ?? 0) <= this.countOf(hash)) return false;
    this.note(hash, offset);
    return true;
  }

  private isCopy(): boolean {
    return this.content?.path !== this.path && !this.moved;
  }

  /** Whether this is a copy with a record that its original, though whole, does not have. */
  private hasLeftOriginal(place: Place): boolean {
    const original = this.isCopy() ? this.content?.holder() : undefined;
    this.forked = original !== undefined && !original.bytesOf(place, place.offset) && original.isWhole();
    return this.forked;
  }

  isWhole(): boolean {
    try {
      return this.anchors.holdIn(this.source);
    } catch (error) {
      systemCode(error);
      return false;
    }
  }

  private start(firstHash: number): LogContent {
    const { contents, copies } = this.context;
    const content = this.content ?? this.open();
    if (!contents.has(firstHash)) contents.set(firstHash, content);
    Object.assign(content, copies.identify(this.source, firstHash));
    content.delivered.key ??= content.key;
    this.started = true;
    return content;
  }

  private open(): LogContent {
    // A file whose first record is new may still hold others that its path had before.
    return this.join(
      new LogContent(this.path, this.precedent.former?.delivered ?? new DeliveredRecords(), this.context),
    );
  }

  private join(content: LogContent): LogContent {
    this.end();
    content.add(this);
    return content;
  }

  private countOf(hash: number): number {
    return this.offsets.has(hash) ? (this.repeats.get(hash) ?? 1) : 0;
  }

  /** Returns how many such records this file has had. */
  private note(hash: number, offset: number): number {
    const count = this.countOf(hash) + 1;
    if (count === 1) this.offsets.set(hash, offset);
    else this.repeats.set(hash, count);
    return count;
  }
}
