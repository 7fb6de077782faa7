import { isObject, type JsonObject } from '../common/json';

/** A field of the result: a constant, or the next captured group as plain text or as JSON. */
export interface Field {
  /** The keys that lead to its object. */
  parents: string[];
  key: string;
  form: 'constant' | 'text' | 'json';
  /** The constant, or a sample of the JSON. */
  value?: unknown;
}

/** A stretch of the line between two values that are stepped over. */
interface Part {
  source: string;
  fields: Field[];
  /** About how long it is. */
  length: number;
}

const TEXT = String.raw`(?:"[^"\\]*"|null)`;
const ESCAPED_TEXT = String.raw`"[^"\\]*(?:\\.[^"\\]*){0,20}"`;
const NUMBER = String.raw`-?\d[\d.eE+-]*`;
/** Lines are matched as Latin-1, so only ASCII without escapes can be taken as it stands. */
const PLAIN = String.raw`[ !#-[\]-~]*`;
/** UUIDs and times, which are stepped over by their length. Spelt out, that many characters take a pattern no time. */
const FIXED_LENGTH = /^(?:[\da-f]{8}-[\da-f-]{27}|\d{4}-[\d:.T-]{18}Z)$/;
const LONG_TEXT = 200;

const literal = (value: unknown) => JSON.stringify(value).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Writes the patterns for the lines that are laid out as this record is. */
export class Pattern {
  readonly parts: Part[] = [];
  readonly opening: string;
  private part: Part = { source: '', fields: [], length: 0 };

  constructor(
    record: JsonObject,
    private readonly kinds: readonly string[],
    private readonly wanted: readonly string[],
    /** What follows a colon or a comma. */
    readonly space: string,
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
      else this.add(`(${this.like(value)})`, value, { parents, key, form: 'json', value });
    } else if (isObject(value) && [...this.kinds, ...this.wanted].some(leadsOn)) this.object(value, [...parents, key]);
    else if (typeof value === 'string' && (value.length > LONG_TEXT || value.includes('\n'))) this.stepOver('"', '"');
    else if (Array.isArray(value)) this.stepOver('\\[', '\\]');
    else if (isObject(value)) this.stepOver('\\{', '\\}');
    else if (typeof value === 'string' && FIXED_LENGTH.test(value))
      this.add(`(?:"${'[^]'.repeat(value.length)}"|null)`, value);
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
