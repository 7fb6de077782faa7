import { isObject, tryParse } from '../common/json';

type Holder = Record<string, unknown>;

/** Where a captured group goes in a layout's record. */
export interface Slot {
  /** False if the text is no value after all. */
  fill(text: string): boolean;
}

export class TextSlot implements Slot {
  constructor(
    private readonly holder: Holder,
    private readonly key: string,
  ) {}

  fill(text: string): boolean {
    this.holder[this.key] = text;
    return true;
  }
}

interface Scalar {
  holder: Holder;
  key: string;
  /** How many characters of keys and punctuation lie between the scalar before and this one. */
  gap: number;
  /** The JSON of its value, unless that is a number. */
  json: string | undefined;
}

const SCALAR = /"(?:[^"\\]|\\.)*"|[^,\]}]+/y;
const ZERO = 0x30;
/** A longer count could lose precision in another way than `JSON.parse` does. */
const MAX_DIGITS = 15;

/**
 * Takes JSON that a pattern has found to have the keys of a sample. Its scalars are written into one copy of the
 * sample, in a quarter of the time that `JSON.parse` takes to look the keys up again.
 */
export class JsonSlot implements Slot {
  private readonly scalars: Scalar[] = [];
  private last: string | undefined;

  constructor(holder: Holder, key: string, sample: unknown, space: string) {
    let gap = 0;
    const visit = (parent: Holder, name: string) => {
      const value = parent[name];
      if (typeof value !== 'object' || value === null) {
        this.scalars.push({ holder: parent, key: name, gap, json: undefined });
        gap = 0;
        return;
      }
      gap++;
      for (const [i, inner] of Object.keys(value).entries()) {
        if (i > 0) gap += 1 + space.length;
        if (isObject(value)) gap += JSON.stringify(inner).length + 1 + space.length;
        visit(value as Holder, inner);
      }
      gap++;
    };
    holder[key] = JSON.parse(JSON.stringify(sample));
    visit(holder, key);
  }

  fill(text: string): boolean {
    if (text === this.last) return true;
    this.last = undefined;
    let at = 0;
    for (const scalar of this.scalars) {
      at = read(scalar, text, at + scalar.gap);
      if (at < 0) return false;
    }
    this.last = text;
    return true;
  }
}

/** Returns where the scalar ends, or -1 if it is no JSON. */
function read(scalar: Scalar, text: string, start: number): number {
  const { holder, key, json } = scalar;
  if (json !== undefined && text.startsWith(json, start)) return start + json.length;
  let [end, count, digit] = [start, 0, 0];
  for (; end < text.length && (digit = text.charCodeAt(end) - ZERO) >= 0 && digit <= 9; end++)
    count = count * 10 + digit;
  const isCount = end > start && end - start <= MAX_DIGITS && (end === start + 1 || text[start] !== '0');
  if (isCount && (text[end] === ',' || text[end] === '}')) {
    holder[key] = count;
    return end;
  }
  SCALAR.lastIndex = start;
  const found = SCALAR.exec(text)?.[0] ?? '';
  const value = (holder[key] = tryParse(found));
  scalar.json = value === undefined || typeof value === 'number' ? undefined : JSON.stringify(value);
  return value === undefined ? -1 : start + found.length;
}
