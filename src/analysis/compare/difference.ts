import { isObject } from '../../common/json';
import type { Utf16Units } from '../../common/units';
import type { Block } from '../../providers/block';
import { OMITTED } from '../../providers/call';
import { escapeKey, type Field, fieldsOf, textOf } from '../../providers/fields';
import { characterStart, commonPrefix } from './text';

/** The first value that differs between two blocks. */
export interface Difference {
  /** A JSON Pointer from the later block's content, or `role` or `block` where the blocks have nothing in common. */
  pointer: string;
  /** Which of the blocks' fields holds it. */
  field: number;
  before: string;
  after: string;
  /** The start of the first differing character, if both values are strings. */
  index?: Utf16Units;
  /** How much further on that character is in the earlier block, where `before` has had a change put right. */
  shift?: Utf16Units;
  /** An object has the same keys in another order. */
  reordered?: boolean;
}

type Inside = Omit<Difference, 'field'>;

/** `undefined` if they are the same as far as the log shows. */
export function differenceOf(a: Block, b: Block): Difference | undefined {
  if (a.hash === b.hash) return undefined;
  if (a.role !== b.role) {
    return { pointer: 'role', field: 0, before: a.role, after: b.role, index: commonPrefix(a.role, b.role) };
  }
  if (a.kind !== b.kind) return { pointer: 'block', field: 0, before: plainText(a), after: plainText(b) };

  const [earlier, later] = [fieldsOf(a.content), fieldsOf(b.content)];
  for (let field = 0; field < Math.max(earlier.length, later.length); field++) {
    const [was, is] = [earlier[field], later[field]];
    if (was?.value === OMITTED || is?.value === OMITTED) {
      if (was?.name !== is?.name) return undefined;
      continue;
    }
    if (!was || !is || was.name !== is.name) {
      const added = later.length > earlier.length;
      const holder = (added ? is : (later[field - 1] ?? is))?.pointer.replace(/\/[^/]*$/, '') ?? '';
      return {
        pointer: holder,
        field,
        before: added ? '' : labelled(was),
        after: added || later.length === earlier.length ? labelled(is) : '',
      };
    }
    const inside = compare(was.value, is.value, is.pointer);
    if (inside) return Object.assign(inside, { field });
  }
  return undefined;
}

function labelled(field: Field | undefined): string {
  return field ? `${field.name}: ${textOf(field)}` : '';
}

function compare(a: unknown, b: unknown, pointer: string): Inside | undefined {
  if (a === b || a === OMITTED || b === OMITTED) return undefined;
  if (typeof a === 'string' && typeof b === 'string') {
    const index = characterStart(b, commonPrefix(a, b));
    const known = (text: string) => text.lastIndexOf(OMITTED, index) < 0;
    return known(a) && known(b) ? { pointer, before: a, after: b, index } : undefined;
  }
  if (Array.isArray(a) && Array.isArray(b)) {
    for (let i = 0; i < Math.min(a.length, b.length); i++) {
      const inside = compare(a[i], b[i], `${pointer}/${i}`);
      if (inside) return inside;
    }
    if (a.length === b.length) return undefined;
  } else if (isObject(a) && isObject(b)) {
    const [was, is] = [Object.keys(a), Object.keys(b)];
    if (was.length !== is.length || was.some((key, i) => key !== is[i])) {
      const reordered = was.length === is.length && was.every((key) => Object.hasOwn(b, key));
      return { pointer, before: was.join(', '), after: is.join(', '), reordered };
    }
    for (const key of is) {
      const inside = compare(a[key], b[key], `${pointer}/${escapeKey(key)}`);
      if (inside) return inside;
    }
    return undefined;
  }
  return { pointer, before: JSON.stringify(a), after: JSON.stringify(b) };
}

/** What a block says, without its structure. */
export function plainText({ content }: Block): string {
  if (typeof content === 'string') return content;
  const fields = fieldsOf(content);
  const texts = fields.filter(({ name }) => name === 'text' || name === 'thinking');
  return (texts.length ? texts : fields).map(textOf).join(' ');
}
