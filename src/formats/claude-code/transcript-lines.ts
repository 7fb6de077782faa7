import type { JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { recordAt } from '../envelopes';
import { PlaceList } from '../place-list';

/** What a line is. A line of a reply has the index of that reply's first line in place of one of these. */
export const LineKind = { bookkeeping: -1, user: -2, request: -3, blob: -4, shape: -5 } as const;

/** The lines of one message. */
export interface MessageLines {
  role: 'user' | 'assistant';
  places: Place[];
}

/** How far back the parent of a reply is looked for. */
const MAX_WALK = 200;
const MAX_PROMPTS = 20;

/** Where a transcript's lines are, so that the few that turn out to matter can be read again. */
export class TranscriptLines {
  private readonly list = new PlaceList();

  constructor(private readonly file: LogFile) {}

  get length(): number {
    return this.list.length;
  }

  add(place: Place, kind: number): void {
    this.list.set(this.length, place, kind);
  }

  kindAt(index: number): number {
    return this.list.tagAt(index);
  }

  placeAt(index: number): Place {
    return this.list.placeAt(index);
  }

  recordAt(index: number): JsonObject | undefined {
    return recordAt(this.file, this.placeAt(index));
  }

  /** Whether the latest line descends from an older line than this reply, and not from the reply: a rewind. */
  branchedBefore(reply: number): boolean {
    const latest = this.length - 1;
    if (latest - reply > MAX_WALK) return false;
    let parent = this.recordAt(latest)?.parentUuid;
    for (let i = latest - 1; i >= reply && typeof parent === 'string'; i--) {
      const record = this.recordAt(i);
      if (record?.uuid !== parent) continue;
      if (this.kindAt(i) === reply || record.subtype === 'compact_boundary') return false;
      parent = record.parentUuid;
    }
    if (typeof parent !== 'string') return false;
    // A parent that is nowhere is a line lost or never written, which is no rewind.
    for (let i = reply - 1; i >= Math.max(0, reply - MAX_WALK); i--) if (this.recordAt(i)?.uuid === parent) return true;
    return false;
  }

  /** The user lines that lead up to the latest line, oldest first. */
  *prompts(): Generator<JsonObject> {
    const latest = this.length - 1;
    let start = latest;
    while (start > Math.max(0, latest - MAX_PROMPTS) && this.kindAt(start - 1) < 0) start--;
    for (let i = start; i < latest; i++) {
      const record = this.kindAt(i) === LineKind.user && this.recordAt(i);
      if (record) yield record;
    }
  }

  /** The replies among some lines, and the runs of user lines after each. The newest come first. */
  messagesIn(from: number, to: number): MessageLines[] {
    const messages: MessageLines[] = [];
    const replies = new Map<number, MessageLines>();
    let run: MessageLines | undefined;
    for (let i = from; i < to; i++) {
      const kind = this.kindAt(i);
      if (kind === LineKind.user) {
        if (!run) messages.push((run = { role: 'user', places: [] }));
        run.places.push(this.placeAt(i));
      } else if (replies.has(kind)) {
        replies.get(kind)?.places.push(this.placeAt(i));
      } else if (kind >= 0) {
        const reply: MessageLines = { role: 'assistant', places: [this.placeAt(i)] };
        replies.set(kind, reply);
        messages.push(reply);
        run = undefined;
      }
    }
    return messages.reverse();
  }
}
