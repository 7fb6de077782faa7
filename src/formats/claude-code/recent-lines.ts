import type { JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { recordAt } from '../envelopes';

/** `'user'`, the first line of the reply that a line is part of, or nothing for bookkeeping. */
type Speaker = 'user' | Place | undefined;

/** The lines of one message. */
export interface MessageLines {
  role: 'user' | 'assistant';
  places: Place[];
}

const MAX_LINES = 8192;
/** How far back the parent of a reply is looked for. */
const MAX_WALK = 200;
const MAX_PROMPTS = 20;

/** Where a transcript's latest lines are, so that the few that turn out to matter can be read again. */
export class RecentLines {
  private readonly places: Place[] = [];
  private readonly speakers: Speaker[] = [];
  /** The index of the first line that `takeMessages` has yet to give. */
  private taken = 0;

  constructor(private readonly file: LogFile) {}

  add(place: Place, speaker: Speaker): void {
    if (this.places.length === MAX_LINES) {
      this.places.splice(0, MAX_LINES / 2);
      this.speakers.splice(0, MAX_LINES / 2);
      this.taken = Math.max(0, this.taken - MAX_LINES / 2);
    }
    this.places.push(place);
    this.speakers.push(speaker);
  }

  /** Whether the latest line descends from an older line than this reply, and not from the reply: a rewind. */
  branchedBefore(reply: Place): boolean {
    const latest = this.places.length - 1;
    const start = this.places.lastIndexOf(reply);
    if (start < 0 || latest - start > MAX_WALK) return false;
    let parent = this.record(latest)?.parentUuid;
    for (let i = latest - 1; i >= start && typeof parent === 'string'; i--) {
      const record = this.record(i);
      if (record?.uuid !== parent) continue;
      if (this.speakers[i] === reply || record.subtype === 'compact_boundary') return false;
      parent = record.parentUuid;
    }
    if (typeof parent !== 'string') return false;
    // A parent that is nowhere is a line lost or never written, which is no rewind.
    for (let i = start - 1; i >= Math.max(0, start - MAX_WALK); i--) if (this.record(i)?.uuid === parent) return true;
    return false;
  }

  /** The user lines that lead up to the latest line, oldest first. */
  *prompts(): Generator<JsonObject> {
    const latest = this.places.length - 1;
    let start = latest;
    while (start > Math.max(0, latest - MAX_PROMPTS) && typeof this.speakers[start - 1] !== 'object') start--;
    for (let i = start; i < latest; i++) {
      const record = this.speakers[i] === 'user' && this.record(i);
      if (record) yield record;
    }
  }

  /** The replies, and the runs of user lines after each, since the last time. The newest come first. */
  takeMessages(): MessageLines[] {
    const messages: MessageLines[] = [];
    const replies = new Map<Place, MessageLines>();
    let run: MessageLines | undefined;
    let newest = this.taken;
    for (let i = this.taken; i < this.places.length; i++) {
      const speaker = this.speakers[i];
      if (speaker === undefined) continue;
      if (speaker === 'user') {
        if (!run) messages.push((run = { role: 'user', places: [] }));
      } else if (!replies.has(speaker)) {
        const reply: MessageLines = { role: 'assistant', places: [] };
        replies.set(speaker, reply);
        messages.push(reply);
        run = undefined;
        newest = i;
      }
      (speaker === 'user' ? run : replies.get(speaker))?.places.push(this.places[i] as Place);
    }
    // The newest reply may still be growing, so it is given again.
    this.taken = newest;
    // Copies have no room to spare, and these are kept until the request is analysed.
    return messages.reverse().map(({ role, places }) => ({ role, places: places.slice() }));
  }

  private record(index: number): JsonObject | undefined {
    return recordAt(this.file, this.places[index] as Place);
  }
}
