import { isObject, type JsonObject } from '../../common/json';
import { ANY } from './literal';
import { type Direction, Part } from './part';
import { type Holder, MAX_SCALAR, Scalar } from './scalar';

/** UUIDs and times, which are passed by their length. */
const FIXED_LENGTH = /^(?:[\da-f]{8}-[\da-f-]{27}|\d{4}-[\d:.T-]{18}Z)$/;

const isLong = (text: string) => text.includes('\n') || Buffer.byteLength(JSON.stringify(text)) > MAX_SCALAR / 2;

/** Takes a parsed record apart, into what the lines that are laid out as it is have in common. */
export class Pattern {
  readonly parts: Part[] = [];
  /** The wanted fields, in the record's shape. */
  readonly record: Holder = {};
  /** Equal for records with the same layout. */
  name = '';
  /** Whether fields are taken from past a value that is stepped over. */
  hasLateFields = false;
  private part = { literals: [''], scalars: [] as Scalar[], isNeeded: true };

  constructor(
    sample: JsonObject,
    private readonly kinds: readonly string[],
    private readonly fields: readonly string[],
    /** What follows a colon or a comma. */
    private readonly space: string,
  ) {
    this.members(sample, (key) => this.member(sample[key], this.record, key, key));
    this.endPart(this.parts.length > 0 ? -1 : 1);
  }

  private members(value: object, visit: (key: string) => void): void {
    const { space } = this;
    const isArray = Array.isArray(value);
    this.write(isArray ? '[' : '{');
    for (const [i, key] of Object.keys(value).entries()) {
      this.write((i > 0 ? `,${space}` : '') + (isArray ? '' : `${JSON.stringify(key)}:${space}`));
      visit(key);
    }
    this.write(isArray ? ']' : '}');
  }

  private member(value: unknown, holder: Holder, key: string, path: string): void {
    const leadsOn = (other: string) => other.startsWith(`${path}.`);
    if (this.kinds.includes(path) || this.fields.includes(path)) {
      holder[key] = structuredClone(value);
      this.part.isNeeded = true;
      if (this.kinds.includes(path)) this.write(JSON.stringify(value));
      else this.want(holder, key);
    } else if (isObject(value) && [...this.kinds, ...this.fields].some(leadsOn)) {
      const inner = (holder[key] = {});
      this.members(value, (name) => this.member(value[name], inner, name, `${path}.${name}`));
    } else if (typeof value === 'string' && isLong(value)) this.stepOver('"', '"');
    else if (Array.isArray(value)) this.stepOver('[', ']');
    else if (isObject(value)) this.stepOver('{', '}');
    else if (typeof value === 'string' && FIXED_LENGTH.test(value)) this.write(`"${ANY.repeat(value.length)}"`);
    else this.add(new Scalar());
  }

  private want(holder: Holder, key: string): void {
    const value = holder[key];
    if (typeof value === 'object' && value !== null)
      return this.members(value, (name) => this.want(value as Holder, name));
    this.hasLateFields ||= this.parts.length > 0;
    this.add(new Scalar(holder, key));
  }

  private write(text: string): void {
    const { literals } = this.part;
    literals.push(literals.pop() + text);
  }

  private add(scalar: Scalar): void {
    this.part.scalars.push(scalar);
    this.part.literals.push('');
  }

  private stepOver(open: string, close: string): void {
    this.write(open);
    // What lies between two such values is stepped over with them, unless it is needed.
    if (this.part.isNeeded) this.endPart(1);
    this.part = { literals: [close], scalars: [], isNeeded: false };
  }

  private endPart(direction: Direction): void {
    const { literals, scalars } = this.part;
    this.name += `${literals.join('\t')}\n`;
    this.parts.push(new Part(literals, scalars, direction));
  }
}
