import { type JsonObject, tryParse } from '../common/json';
import { type Field, Pattern } from './layout-pattern';

/** What a format needs of its records. Paths are keys joined by dots. */
export interface Needs {
  /** The fields that tell kinds of record apart. `fields` may look at these values, and at which keys there are. */
  readonly kinds: readonly string[];
  /** The other fields that the reader uses in such a record; `undefined` to have it parsed whole. */
  fields(record: JsonObject): readonly string[] | undefined;
}

/** One parsed record in this many is learnt from, which spares short logs and rare records the cost of a pattern. */
const LEARN_EVERY = 24;
const MAX_LAYOUTS = 64;
const END_LENGTH = 1024;
/** How much longer a part may be than it was in the record that it was learnt from. */
const SLACK = 200;

/**
 * Takes a few fields from a line without parsing the rest. An agent's transcript is mostly message text, in a few
 * dozen layouts of keys. A layout is learnt from a parsed record, as patterns for everything but its long and nested
 * values, which are stepped over. A line that fits no layout is parsed as usual.
 */
export class Layouts {
  private readonly known = new Map<string, Layout>();
  private last: Layout | undefined;
  private parsed = 0;
  /** Python's `json.dumps` puts a space after each colon and comma. */
  private space = '';

  constructor(private readonly needs: Needs) {}

  learn(record: JsonObject): void {
    if (++this.parsed % LEARN_EVERY !== 0) return;
    const fields = this.needs.fields(record);
    if (!fields) return;
    const pattern = new Pattern(record, this.needs.kinds, fields, this.space);
    const source = pattern.parts.map((part) => part.source).join('\n');
    if (this.known.has(source)) return;
    if (this.known.size === MAX_LAYOUTS) this.known.clear();
    this.last = new Layout(pattern);
    this.known.set(source, this.last);
    for (const layout of this.known.values()) layout.followers = [...this.known.values()];
  }

  /** The needed fields, in the record's shape. It is only lent, and its strings keep the line alive: see `detached`. */
  match(bytes: Buffer, start: number, end: number): JsonObject | undefined {
    const followers = this.last?.followers ?? [];
    const line = new Line(bytes, start, end);
    for (let i = 0; i < followers.length; i++) {
      const layout = followers[i] as Layout;
      const record = layout.match(line);
      if (!record) continue;
      // Lines come in habitual orders, so a layout moves up among those that follow the last.
      followers[i] = followers[i >> 1] as Layout;
      followers[i >> 1] = layout;
      this.last = layout;
      return record;
    }
    this.space = line.head[line.head.indexOf('":') + 2] === ' ' ? ' ' : '';
    return undefined;
  }
}

/** A copy that is safe to keep. V8 makes a part of a string a view of the whole. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}

/** A line as Latin-1 text. Of a long one, only the ends are decoded until more is asked for. */
class Line {
  readonly head: string;
  private all: string | undefined;

  constructor(
    private readonly bytes: Buffer,
    private readonly start: number,
    private readonly end: number,
  ) {
    const isShort = end - start <= 3 * END_LENGTH;
    this.head = bytes.toString('latin1', start, isShort ? end : start + END_LENGTH);
    this.all = isShort ? this.head : undefined;
  }

  get length(): number {
    return this.end - this.start;
  }

  get whole(): string {
    return (this.all ??= this.bytes.toString('latin1', this.start, this.end));
  }

  get tail(): string {
    return this.all ?? this.bytes.toString('latin1', this.end - END_LENGTH, this.end);
  }
}

/** Where a captured group goes in the record. */
interface Slot {
  holder: Record<string, unknown>;
  key: string;
  isJson: boolean;
  /** The JSON that its value was last parsed from. A repeat gives the same object. */
  json: string | undefined;
}

class Layout {
  followers: Layout[] = [];
  /** Filled in anew for each line. */
  private readonly record: Record<string, unknown> = {};
  private readonly parts: { pattern: RegExp; slots: Slot[]; reach: number }[];
  /** How such a line starts, if counts are taken from past a value that is stepped over. */
  private readonly opening: string | undefined;
  private readonly needsOnlyEnds: boolean;
  private endLength = 0;

  constructor({ parts, opening }: Pattern) {
    const takesCounts = parts.slice(1).some(({ fields }) => fields.some(({ form }) => form === 'json'));
    this.opening = takesCounts ? opening : undefined;
    this.parts = parts.map(({ source, fields, length }, i) => ({
      pattern: new RegExp(source, i === 0 ? 'y' : 'g'),
      slots: fields.flatMap((field) => this.slotFor(field) ?? []),
      reach: Math.ceil(length) + SLACK,
    }));
    this.needsOnlyEnds = parts.length === 2 && this.parts.every(({ reach }) => reach <= END_LENGTH);
  }

  private slotFor({ parents, key, form, value }: Field): Slot | undefined {
    let holder = this.record;
    for (const parent of parents) holder = (holder[parent] ??= {}) as Record<string, unknown>;
    holder[key] = value;
    return form === 'constant' ? undefined : { holder, key, isJson: form === 'json', json: undefined };
  }

  match(line: Line): JsonObject | undefined {
    const { parts, opening } = this;
    const text = this.needsOnlyEnds ? line.head : line.whole;
    let from = 0;
    for (let i = 0; i < parts.length; i++) {
      const { pattern, slots, reach } = parts[i] as (typeof parts)[number];
      const groups =
        i > 0 && i === parts.length - 1 ? this.matchEnd(line, pattern, from, reach) : exec(pattern, text, from);
      if (!groups || !fill(slots, groups)) return undefined;
      from = pattern.lastIndex;
    }
    // After a crash a record may follow a cut one on its line, and the head of one must not get the tail of the other.
    return opening !== undefined && line.whole.includes(opening, 1) ? undefined : this.record;
  }

  /** The last part is looked for where it began last time, and only then as far back as it may. */
  private matchEnd(line: Line, pattern: RegExp, from: number, reach: number): RegExpExecArray | null {
    const text = this.needsOnlyEnds && this.opening === undefined ? line.tail : line.whole;
    const earliest = Math.max(from - (line.length - text.length), text.length - reach, 0);
    const likely = Math.max(earliest, text.length - this.endLength - 12);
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
  for (let i = 0; i < slots.length; i++) {
    const slot = slots[i] as Slot;
    const text = groups[i + 1] as string;
    if (slot.isJson && text === slot.json) continue;
    const value = slot.isJson ? tryParse(text) : text;
    if (value === undefined) return false;
    if (slot.isJson) slot.json = text;
    slot.holder[slot.key] = value;
  }
  return true;
}
