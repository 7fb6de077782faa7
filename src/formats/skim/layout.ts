import type { JsonObject } from '../../common/json';
import type { Lines } from './literal';
import type { Part } from './part';
import type { Pattern } from './pattern';

/** One order of keys, with the fields that are taken from lines that have it. */
export class Layout {
  followers: Layout[] = [];
  /** Filled in anew for each line. */
  private readonly record: JsonObject;
  private readonly parts: Part[];
  private readonly hasLateFields: boolean;

  constructor({ parts, record, hasLateFields }: Pattern) {
    this.record = record;
    this.parts = parts;
    this.hasLateFields = hasLateFields;
  }

  match(lines: Lines, start: number, end: number): JsonObject | undefined {
    const { parts } = this;
    if (!this.fits(lines, start, end)) return undefined;
    for (let i = 0; i < parts.length; i++) if (!(parts[i] as Part).accept(lines)) return undefined;
    return this.record;
  }

  /** A line is read from both ends, so that the long values between are not looked at. */
  private fits(lines: Lines, start: number, end: number): boolean {
    const { parts } = this;
    const head = parts[0] as Part;
    const last = parts.length - 1;
    const headEnd = head.walk(lines, start, end);
    if (headEnd < 0 || last === 0) return headEnd === end;
    const tailStart = (parts[last] as Part).walk(lines, end, headEnd);
    let at = tailStart < 0 ? -1 : headEnd;
    for (let i = 1; i < last && at >= 0; i++) at = (parts[i] as Part).search(lines, at, tailStart);
    if (at < 0 || !this.hasLateFields) return at >= 0;
    // After a crash a record may follow a cut one on its line, and the head of one must not get the tail of the other.
    const next = lines.bytes.indexOf(head.opening, headEnd);
    return next < 0 || next >= end;
  }
}
