/** The vocabulary of the rules that say what code at fault looks like. */

import { spaced } from '../lenses/prompts';

export interface Sign {
  pattern: RegExp;
  weight: number;
  /** It matches a key, and counts for more when the value varies. */
  key?: boolean;
  /** It matches the text of a string. */
  quoted?: boolean;
}

export interface Rule {
  /** Phrases that a file with such code tends to hold. */
  phrases: string[];
  signs: Sign[];
  /** What the code must be about. Without this, a sign is evidence by itself. */
  subject?: RegExp;
  /** The weight of walking over a collection that has no order. */
  unordered?: number;
}

export const sign = (pattern: RegExp, weight: number): Sign => ({ pattern, weight });

export function anySpelling(name: string): string {
  return spaced(name).split(' ').join('[_-]?');
}

/** A key or setter of this name, in any spelling. */
export function key(name: string, weight: number): Sign {
  const spelled = anySpelling(name);
  const given = `["']?\\]?\\s*(?::(?!:)|=(?![=>])|:=)|["'],\\s*\\S|\\((?!\\))`;
  const pattern = new RegExp(
    `(?<![a-z\\d_])(?:with_?|set_?)?${spelled}(?=${given})|(?<=(?:^|[{,])\\s*)${spelled}(?=\\s*[,}])`,
    'im',
  );
  return { pattern, weight, key: true };
}

export function quoted(text: string, weight: number): Sign {
  return { pattern: new RegExp(`(?<![\\w-])${text.replace(/\W/g, '\\$&')}(?![\\w-])`), weight, quoted: true };
}

/** A call to a model. */
export const REQUEST = sign(
  /\b(?:messages|completions|responses)\.(?:create|stream|new|parse)\(|\b(?:generate_?content(?:_?stream)?|converse(?:_?stream)?|invoke_?model|a?completion|(?:generate|stream)Text)\(/i,
  3,
);

export const HISTORY_PHRASES = ['messages', 'history', 'conversation', 'transcript', 'turns', 'role', 'content'];
export const REQUEST_PHRASES = [
  'messages create',
  'completions create',
  'responses create',
  'generate content',
  'max tokens',
];
