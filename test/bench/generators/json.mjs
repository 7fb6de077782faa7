/** A value that is written many times, and so is serialised once. */
export class Fixed {
  constructor(value) {
    this.value = value;
  }
}

const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
const compact = { comma: ',', colon: ':', keys: Object.keys, string: JSON.stringify };

const styles = {
  compact,
  python: {
    ...compact,
    comma: ', ',
    colon: ': ',
    string: (text) => JSON.stringify(text).replace(/[\u0080-\uffff]/g, escapeUnit),
  },
  /** As Go writes maps: `messages` comes before `system` and `tools`, and `cache_control` before a block's text. */
  sorted: { ...compact, keys: (object) => Object.keys(object).sort() },
};

export function serialiser(name) {
  const { comma, colon, keys, string } = styles[name];
  const write = (value) => {
    if (value instanceof Fixed) return (value.text ??= write(value.value));
    if (typeof value === 'string') return string(value);
    if (Array.isArray(value)) return `[${value.map(write).join(comma)}]`;
    if (value === null || typeof value !== 'object') return String(value);
    const present = keys(value).filter((key) => value[key] !== undefined);
    return `{${present.map((key) => `"${key}"${colon}${write(value[key])}`).join(comma)}}`;
  };
  return write;
}
