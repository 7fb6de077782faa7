import { isObject, type JsonObject } from '../../common/json';
import { closingBracket, closingQuote, QUOTE } from '../../log/json/syntax';
import type { NeededFields } from './fields';
import { ANY, type Lines } from './literal';
import { MAX_SCALAR, Scalar } from './scalar';
import { Segment } from './segment';

/** UUIDs and times, which are passed by their length. */
const FIXED_LENGTH = /^(?:[\da-f]{8}-[\da-f-]{27}|\d{4}-[\d:.T-]{18}Z)$/;

const isLong = (text: string) => text.includes('\n') || Buffer.byteLength(JSON.stringify(text)) > MAX_SCALAR / 2;

/** One object or array of the wanted fields. It is filled again for each line, as most of its values stay the same. */
class Container {
  private readonly members: { key: string; source: Scalar | Container; last: unknown }[] = [];

  /** `value` holds the constants, and a place for each other member. */
  constructor(readonly value: Record<string, unknown>) {}

  add<T extends Scalar | Container>(key: string, source: T): T {
    this.value[key] = null;
    this.members.push({ key, source, last: null });
    return source;
  }

  valueIn(bytes: Buffer): JsonObject | undefined {
    for (const member of this.members) {
      const value = member.source.valueIn(bytes);
      if (value === undefined) return undefined;
      if (!Object.is(value, member.last)) this.value[member.key] = member.last = value;
    }
    return this.value;
  }
}

/** One order of keys, learnt from a parsed record, with the fields that are taken from the lines that have it. */
export class Layout {
  /** Equal for records with the same layout. */
  name: string;
  private readonly record = new Container({});
  private readonly segments: Segment[] = [];
  /** The lines that hold usage are followed byte by byte. Of the others, only both ends are read. */
  private readonly holdsUsage: boolean;
  private readonly usageMark: Buffer;
  private readonly kinds: readonly string[];
  /** The segment that is being learnt. */
  private open = { literals: [''], scalars: [] as Scalar[], isNeeded: true };

  constructor(
    sample: JsonObject,
    { kinds, usageMark }: NeededFields,
    private readonly fields: readonly string[],
    /** What follows a colon or a comma. */
    private readonly space: string,
  ) {
    this.kinds = kinds;
    this.usageMark = Buffer.from(usageMark);
    this.holdsUsage = JSON.stringify(sample).includes(usageMark);
    this.name = String(this.holdsUsage);
    this.learnMembers(sample, (key) => this.learnMember(sample[key], this.record, key, key));
    this.endSegment();
  }

  /** The wanted fields of a line with this layout. */
  match(lines: Lines, start: number, end: number): JsonObject | undefined {
    const headEnd = (this.segments[0] as Segment).from(lines, start, end);
    if (headEnd < 0) return undefined;
    const isExact = this.holdsUsage || this.segments.length === 1;
    const fits = isExact ? this.fitsForwards(lines, headEnd, end) : this.fitsAtEnds(lines, headEnd, end);
    return fits ? this.record.valueIn(lines.bytes) : undefined;
  }

  private fitsForwards(lines: Lines, headEnd: number, end: number): boolean {
    const { bytes } = lines;
    let at = headEnd;
    for (let i = 1; i < this.segments.length && at >= 0; i++) {
      const close = bytes[at - 1] === QUOTE ? closingQuote(bytes, at) : closingBracket(bytes, at, end);
      at = close < 0 ? -1 : (this.segments[i] as Segment).from(lines, close, end);
    }
    return at === end;
  }

  private fitsAtEnds(lines: Lines, headEnd: number, end: number): boolean {
    const { segments } = this;
    const tailStart = (segments.at(-1) as Segment).upTo(lines, end, headEnd);
    let at = tailStart < 0 ? -1 : headEnd;
    for (let i = 1; i < segments.length - 1 && at >= 0; i++) at = (segments[i] as Segment).search(lines, at, tailStart);
    // After a crash or a lost newline, a line may hide a whole other record between its ends.
    return at >= 0 && !lines.bytes.subarray(headEnd, end).includes(this.usageMark);
  }

  private learnMembers(value: object, visit: (key: string) => void): void {
    const { space } = this;
    const isArray = Array.isArray(value);
    this.write(isArray ? '[' : '{');
    for (const [i, key] of Object.keys(value).entries()) {
      this.write((i > 0 ? `,${space}` : '') + (isArray ? '' : `${JSON.stringify(key)}:${space}`));
      visit(key);
    }
    this.write(isArray ? ']' : '}');
  }

  private learnMember(value: unknown, parent: Container, key: string, path: string): void {
    const leadsOn = (other: string) => other.startsWith(`${path}.`);
    if (this.kinds.includes(path)) {
      this.open.isNeeded = true;
      parent.value[key] = value;
      this.write(JSON.stringify(value));
    } else if (this.fields.includes(path)) {
      this.open.isNeeded = true;
      this.learnWanted(value, parent, key);
    } else if (isObject(value) && [...this.kinds, ...this.fields].some(leadsOn)) {
      const inner = parent.add(key, new Container({}));
      this.learnMembers(value, (name) => this.learnMember(value[name], inner, name, `${path}.${name}`));
    } else if (typeof value === 'string' && isLong(value)) this.stepOver('"', '"');
    else if (Array.isArray(value)) this.stepOver('[', ']');
    else if (isObject(value)) this.stepOver('{', '}');
    else if (typeof value === 'string' && FIXED_LENGTH.test(value)) this.write(`"${ANY.repeat(value.length)}"`);
    else this.addScalar(new Scalar());
  }

  private learnWanted(value: unknown, parent: Container, key: string): void {
    if (typeof value !== 'object' || value === null) {
      return this.addScalar(parent.add(key, new Scalar()));
    }
    const inner = parent.add(key, new Container((Array.isArray(value) ? [] : {}) as Record<string, unknown>));
    this.learnMembers(value, (name) => this.learnWanted((value as JsonObject)[name], inner, name));
  }

  private write(text: string): void {
    const { literals } = this.open;
    literals.push(literals.pop() + text);
  }

  private addScalar(scalar: Scalar): void {
    this.open.scalars.push(scalar);
    this.open.literals.push('');
  }

  private stepOver(opening: string, closing: string): void {
    this.write(opening);
    // What lies between two such values is stepped over with them, unless it is needed.
    if (this.open.isNeeded || this.holdsUsage) this.endSegment();
    this.open = { literals: [closing], scalars: [], isNeeded: false };
  }

  private endSegment(): void {
    const { literals, scalars } = this.open;
    this.name += `${literals.join('\t')}\n`;
    this.segments.push(new Segment(literals, scalars));
  }
}
