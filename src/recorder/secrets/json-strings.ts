/** Finds the strings in JSON text, so that some can be replaced while every other byte stays as it was sent. */

import { asString, tryParse } from '../../common/json';

export interface JsonString {
  /** The range of the literal, with its quotes. */
  start: number;
  end: number;
  value: string;
  /** The keys that lead to the string, as in `/tools/headers/Authorization`. Array indexes are left out. */
  path: string;
  isKey: boolean;
}

/** No credential's place needs more than the end of a path, and a body may nest without limit. */
const MAX_PATH = 400;

/** Also reads text with JSON on some of its lines, such as server-sent events. A string ends with its line. */
export function findStrings(text: string): JsonString[] {
  const strings: JsonString[] = [];
  const parents: string[] = [];
  const marks = /["{}]/g;
  const colon = /\s*:/y;
  let path = '';
  let lineEnd = -1;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    if (mark[0] === '{') parents.push(path);
    else if (mark[0] === '}') path = parents.pop() ?? '';
    else if (mark[0] === '"') {
      const start = mark.index;
      if (lineEnd < start) lineEnd = indexOrEnd(text, '\n', start);
      const end = Math.min(closingQuote(text, start), lineEnd) + 1;
      const value = end > lineEnd ? undefined : decode(text.slice(start, end));
      marks.lastIndex = colon.lastIndex = end;
      if (value === undefined) continue;
      const isKey = colon.test(text);
      if (isKey) path = shortened(`${parents.at(-1) ?? ''}/${value}`);
      strings.push({ start, end, value, path, isKey });
    }
  }
  return strings;
}

const shortened = (path: string) =>
  path.length > MAX_PATH ? path.slice(0, MAX_PATH / 2) + path.slice(-MAX_PATH / 2) : path;

function indexOrEnd(text: string, search: string, from: number): number {
  const at = text.indexOf(search, from);
  return at < 0 ? text.length : at;
}

function closingQuote(text: string, opening: number): number {
  for (let at = opening; ; ) {
    at = indexOrEnd(text, '"', at + 1);
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0 || at === text.length) return at;
  }
}

function decode(literal: string): string | undefined {
  return literal.includes('\\') ? asString(tryParse(literal)) : literal.slice(1, -1);
}

/** `values` holds the new value of each string, in the same order. */
export function replaceStrings(text: string, strings: JsonString[], values: string[]): string {
  let result = '';
  let copied = 0;
  strings.forEach(({ start, end, value }, at) => {
    if (values[at] === value) return;
    result += text.slice(copied, start) + JSON.stringify(values[at]);
    copied = end;
  });
  return result + text.slice(copied);
}
