/** The value of a string, with the source offset of each of its characters. */
export interface Decoded {
  text: string;
  offsets: number[];
}

export interface EscapeRules {
  /** An unknown escape keeps its backslash, as in Python. */
  keepsUnknown?: boolean;
  /** An escaped line break also takes the next line's indentation, as in Rust and YAML. */
  skipsIndent?: boolean;
}

const ESCAPE = /\\(?:u\{([\da-f_]+)\}|(u[\da-f]{4}|x[\da-f]{2})|([0-7]{1,3})|(\r?\n)([ \t]*)|(.))/gis;
const LONG_UNICODE = /^\\U([\da-fA-F]{8})/;
const SINGLE: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v' };

export function verbatim(source: string, start: number, end: number): Decoded {
  const offsets: number[] = [];
  for (let i = start; i < end; i++) offsets.push(i);
  return { text: source.slice(start, end), offsets };
}

function character(code: number): string {
  return code <= 0x10ffff ? String.fromCodePoint(code) : '';
}

/** Decodes the backslash escapes that the supported languages share. */
export function unescape(source: string, start: number, end: number, rules: EscapeRules = {}): Decoded {
  const raw = source.slice(start, end);
  const offsets: number[] = [];
  let text = '';
  let done = 0;
  const copy = (to: number) => {
    text += raw.slice(done, to);
    while (done < to) offsets.push(start + done++);
  };
  for (const match of raw.matchAll(ESCAPE)) {
    const [whole, braced, hex, octal, , indent, other] = match;
    const long = hex?.[0] === 'U' ? LONG_UNICODE.exec(raw.slice(match.index, match.index + 10)) : null;
    let value: string;
    if (long) value = character(parseInt(long[1]!, 16));
    else if (braced ?? hex) value = character(parseInt(braced?.replaceAll('_', '') ?? hex!.slice(1), 16));
    else if (octal) value = character(parseInt(octal, 8));
    else if (other) value = SINGLE[other] ?? (rules.keepsUnknown && !`\\'"`.includes(other) ? whole : other);
    else value = rules.skipsIndent ? '' : indent!;
    copy(match.index);
    text += value;
    for (let i = 0; i < value.length; i++) offsets.push(start + match.index);
    done += long ? 10 : whole.length;
  }
  copy(raw.length);
  return { text, offsets };
}

/** Maps a value onto source that holds the same characters in order, whatever it does with whitespace and quotes. */
export function mapOnto(text: string, source: string, start: number): Decoded {
  const offsets: number[] = [];
  let next = start;
  for (let i = 0; i < text.length; i++) {
    const found = text.charCodeAt(i) <= 32 ? -1 : source.indexOf(text[i]!, next);
    offsets.push(found < 0 ? next : found);
    if (found >= 0) next = found + 1;
  }
  return { text, offsets };
}
