import type { JsonObject } from '../common/json';
import type { Field, Pattern } from './layout-pattern';
import { JsonSlot, type Slot, TextSlot } from './layout-slots';

const END_LENGTH = 1024;
/** How much longer a part may be than it was in the record that it was learnt from. */
const SLACK = 200;

/** A line as Latin-1 text. Of a long one, only the ends are decoded until more is asked for. */
export class Line {
  readonly head: string;
  private ending: string | undefined;
  private all: string | undefined;

  constructor(
    private readonly bytes: Buffer,
    private readonly start: number,
    readonly length: number,
  ) {
    const isShort = length <= 3 * END_LENGTH;
    this.head = bytes.toString('latin1', start, start + (isShort ? length : END_LENGTH));
    this.all = this.ending = isShort ? this.head : undefined;
  }

  get whole(): string {
    return (this.all ??= this.bytes.toString('latin1', this.start, this.start + this.length));
  }

  get tail(): string {
    const end = this.start + this.length;
    return (this.ending ??= this.bytes.toString('latin1', end - END_LENGTH, end));
  }
}

/** The pattern of a line's start. Layouts that differ only further on share one, which is tried once for a line. */
export class Head {
  private readonly pattern: RegExp;
  private length = 0;
  private line: Line | undefined;
  private groups: RegExpExecArray | null = null;

  constructor(source: string) {
    this.pattern = new RegExp(source, 'y');
  }

  match(line: Line, text: string): RegExpExecArray | null {
    if (line !== this.line || text.length !== this.length) this.groups = exec(this.pattern, text, 0);
    this.line = line;
    this.length = text.length;
    return this.groups;
  }
}

/** One order of keys, with the fields that are taken from lines that have it. */
export class Layout {
  followers: Layout[] = [];
  /** Filled in anew for each line. */
  private readonly record: Record<string, unknown> = {};
  private readonly headSlots: Slot[];
  private readonly rest: { pattern: RegExp; slots: Slot[]; reach: number }[];
  /** How such a line starts, if counts are taken from past a value that is stepped over. */
  private readonly opening: string | undefined;
  private readonly needsOnlyEnds: boolean;
  private endLength = 0;

  constructor(
    private readonly head: Head,
    { parts, opening, space }: Pattern,
  ) {
    const [first, ...rest] = parts;
    const slotsFor = (fields: Field[] = []) => fields.flatMap((field) => this.slotFor(field, space) ?? []);
    this.headSlots = slotsFor(first?.fields);
    this.rest = rest.map(({ source, fields, length }) => ({
      pattern: new RegExp(source, 'g'),
      slots: slotsFor(fields),
      reach: Math.ceil(length) + SLACK,
    }));
    this.opening = rest.some(({ fields }) => fields.some(({ form }) => form === 'json')) ? opening : undefined;
    this.needsOnlyEnds = rest.length === 1 && parts.every(({ length }) => length + SLACK < END_LENGTH);
  }

  private slotFor({ parents, key, form, value }: Field, space: string): Slot | undefined {
    let holder = this.record;
    for (const parent of parents) holder = (holder[parent] ??= {}) as Record<string, unknown>;
    holder[key] = value;
    if (form === 'json') return new JsonSlot(holder, key, value, space);
    return form === 'text' ? new TextSlot(holder, key) : undefined;
  }

  match(line: Line): JsonObject | undefined {
    const { rest, opening } = this;
    const start = this.head.match(line, this.needsOnlyEnds ? line.head : line.whole);
    if (!start) return undefined;
    let from = start[0].length;
    for (let i = 0; i < rest.length; i++) {
      const { pattern, slots, reach } = rest[i] as (typeof rest)[number];
      const groups = i < rest.length - 1 ? exec(pattern, line.whole, from) : this.matchEnd(line, pattern, from, reach);
      if (!groups || !fill(slots, groups)) return undefined;
      from = pattern.lastIndex;
    }
    // After a crash a record may follow a cut one on its line, and the head of one must not get the tail of the other.
    if (opening !== undefined && line.whole.includes(opening, 1)) return undefined;
    return fill(this.headSlots, start) ? this.record : undefined;
  }

  /** The last part is looked for where it began last time, and only then as far back as it may. */
  private matchEnd(line: Line, pattern: RegExp, from: number, reach: number): RegExpExecArray | null {
    const text = this.needsOnlyEnds && this.opening === undefined ? line.tail : line.whole;
    const earliest = Math.max(from - (line.length - text.length), text.length - reach, 0);
    const likely = Math.max(earliest, text.length - this.endLength - 24);
    const groups = exec(pattern, text, likely) ?? (likely > earliest ? exec(pattern, text, earliest) : null);
    if (groups) this.endLength = text.length - groups.index;
    return groups;
  }
}

function exec(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

function fill(slots: Slot[], groups: RegExpExecArray): boolean {
  for (let i = 0; i < slots.length; i++) if (!slots[i]?.fill(groups[i + 1] as string)) return false;
  return true;
}
