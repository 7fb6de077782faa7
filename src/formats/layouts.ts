import { isObject, type JsonObject, tryParse } from '../common/json';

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

  /** The needed fields, in the record's shape. Its strings keep the whole line alive: see `detached`. */
  match(bytes: Buffer): JsonObject | undefined {
    const followers = this.last?.followers ?? [];
    const line = bytes.toString('latin1');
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
    this.space = line[line.indexOf('":') + 2] === ' ' ? ' ' : '';
    return undefined;
  }
}

/** A copy that is safe to keep. V8 makes a part of a string a view of the whole. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}

/** A field of the result: a constant, or the next captured group as plain text or as JSON. */
interface Field {
  /** The keys that lead to its object. */
  parents: string[];
  key: string;
  form: 'constant' | 'text' | 'json';
  value?: unknown;
  /** The JSON that `value` was last parsed from. A repeat gives the same object. */
  json?: string;
}

/** A stretch of the line between two values that are stepped over. */
interface Part {
  source: string;
  fields: Field[];
  /** About how long it is. */
  length: number;
}

class Layout {
  followers: Layout[] = [];
  private readonly parts: (Part & { pattern: RegExp })[];
  /** How such a line starts, if counts are taken from past a value that is stepped over. */
  private readonly opening: string | undefined;

  constructor({ parts, opening }: Pattern) {
    const takesCounts = parts.slice(1).some(({ fields }) => fields.some(({ form }) => form === 'json'));
    this.opening = takesCounts ? opening : undefined;
    this.parts = parts.map((part, i) => ({ ...part, pattern: new RegExp(part.source, i === 0 ? 'y' : 'g') }));
  }

  match(line: string): JsonObject | undefined {
    const { parts } = this;
    let record: Record<string, unknown> | undefined;
    let from = 0;
    for (let i = 0; i < parts.length; i++) {
      const { pattern, fields, length } = parts[i] as (typeof parts)[number];
      pattern.lastIndex = i > 0 && i === parts.length - 1 ? Math.max(from, line.length - length - 200) : from;
      const groups = pattern.exec(line);
      if (!groups) return undefined;
      from = pattern.lastIndex;
      record ??= {};
      if (!fill(record, fields, groups)) return undefined;
    }
    // After a crash a record may follow a cut one on its line, and the head of one must not get the tail of the other.
    return this.opening !== undefined && line.includes(this.opening, 1) ? undefined : record;
  }
}

function fill(record: Record<string, unknown>, fields: Field[], groups: RegExpExecArray): boolean {
  let group = 1;
  for (const field of fields) {
    let target = record;
    for (const key of field.parents) target = (target[key] ??= {}) as Record<string, unknown>;
    if (field.form === 'text') {
      target[field.key] = groups[group++];
      continue;
    }
    if (field.form === 'json') {
      const json = groups[group++] as string;
      if (json !== field.json) field.value = tryParse(json);
      field.json = json;
      if (field.value === undefined) return false;
    }
    target[field.key] = field.value;
  }
  return true;
}

const TEXT = String.raw`(?:"[^"\\]*"|null)`;
const ESCAPED_TEXT = String.raw`"[^"\\]*(?:\\.[^"\\]*){0,20}"`;
const NUMBER = String.raw`-?\d[\d.eE+-]*`;
/** Lines are matched as Latin-1, so only ASCII without escapes can be taken as it stands. */
const PLAIN = String.raw`[ !#-[\]-~]*`;
const LONG_TEXT = 200;

const literal = (value: unknown) => JSON.stringify(value).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Writes the patterns for the lines that are laid out as this record is. */
class Pattern {
  readonly parts: Part[] = [];
  readonly opening: string;
  private part: Part = { source: '', fields: [], length: 0 };

  constructor(
    record: JsonObject,
    private readonly kinds: readonly string[],
    private readonly wanted: readonly string[],
    /** What follows a colon or a comma. */
    private readonly space: string,
  ) {
    this.opening = `{${JSON.stringify(Object.keys(record)[0])}`;
    this.object(record, []);
    this.part.source += String.raw`\s*$`;
    this.parts.push(this.part);
  }

  private object(object: JsonObject, parents: string[]): void {
    this.part.source += '\\{';
    for (const [i, [key, value]] of Object.entries(object).entries()) {
      this.part.source += `${i > 0 ? `,${this.space}` : ''}${literal(key)}:${this.space}`;
      this.part.length += key.length + 6;
      this.value(value, parents, key);
    }
    this.part.source += '\\}';
  }

  private value(value: unknown, parents: string[], key: string): void {
    const path = [...parents, key].join('.');
    const leadsOn = (other: string) => other.startsWith(`${path}.`);
    if (this.kinds.includes(path)) this.add(literal(value), value, { parents, key, form: 'constant', value });
    else if (this.wanted.includes(path)) {
      if (typeof value === 'string') this.add(`"(${PLAIN})"`, value, { parents, key, form: 'text' });
      else this.add(`(${this.like(value)})`, value, { parents, key, form: 'json' });
    } else if (isObject(value) && [...this.kinds, ...this.wanted].some(leadsOn)) this.object(value, [...parents, key]);
    else if (typeof value === 'string' && (value.length > LONG_TEXT || value.includes('\n'))) this.stepOver('"', '"');
    else if (Array.isArray(value)) this.stepOver('\\[', '\\]');
    else if (isObject(value)) this.stepOver('\\{', '\\}');
    else this.add(this.like(value), value);
  }

  private add(source: string, value: unknown, field?: Field): void {
    this.part.source += source;
    this.part.length += JSON.stringify(value).length * (typeof value === 'object' ? 1.2 : 1);
    if (field) this.part.fields.push(field);
  }

  private stepOver(open: string, close: string): void {
    // What lies between two such values is stepped over with them, unless it is needed.
    if (this.parts.length === 0 || this.part.fields.length > 0) {
      this.parts.push({ ...this.part, source: this.part.source + open });
    }
    this.part = { source: close, fields: [], length: 0 };
  }

  /** A pattern for values with the same keys and items as this one. */
  private like(value: unknown): string {
    if (Array.isArray(value)) return `\\[${value.map((item) => this.like(item)).join(`,${this.space}`)}\\]`;
    if (typeof value === 'number') return NUMBER;
    if (typeof value === 'boolean') return '(?:true|false)';
    if (!isObject(value)) return JSON.stringify(value).includes('\\') ? ESCAPED_TEXT : TEXT;
    const members = Object.entries(value).map(([key, part]) => `${literal(key)}:${this.space}${this.like(part)}`);
    return `\\{${members.join(`,${this.space}`)}\\}`;
  }
}
