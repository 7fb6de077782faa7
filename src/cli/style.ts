import { terminalAt } from './output';

const codes = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36, mark: 7 };

export type Look = keyof typeof codes;

export interface Style {
  /** The width of a paragraph. */
  width: number;
  /** Where the terminal would break a line itself, even in the middle of a word. A file or a pipe has no such edge. */
  edge: number;
  paint: (text: string, ...looks: Look[]) => string;
}

/** Colour is for terminals, unless NO_COLOR or FORCE_COLOR says otherwise. It is never the only signal. */
export function styleOf(descriptor: 1 | 2): Style {
  const terminal = terminalAt(descriptor);
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const coloured = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : terminal !== undefined && TERM !== 'dumb');
  return {
    width: Math.max(20, Math.min(120, terminal?.columns || 100)),
    edge: terminal?.columns || Infinity,
    paint: (text, ...looks) =>
      coloured && text ? `\x1b[${looks.map((look) => codes[look]).join(';')}m${text}\x1b[0m` : text,
  };
}
