import type { BlameQuery } from '../types';
import { HISTORY_PHRASES, type Rule, sign } from './signs';

/** The code that makes each kind of difference. */
const RESPACES = {
  ends: /\.(?:[lr]?strip|trim(?:_?(?:start|end|left|right))?)\(|\bTrim(?:Space|Right|Left|Suffix)\(/i,
  unicode: /\bnormalize\(|\bnorm\.NF|\.nfk?[cd]\(/i,
  json: /\b(?:dumps|stringify|Marshal(?:Indent)?|to_string(?:_pretty)?|Compact)\(.*(?:argument|args|input|indent|separators|result|output)/i,
  inside:
    /\.split\(\)\)|\bsplit_whitespace\(|\bstrings\.Fields\(|\.splitlines\(|\bdedent\(|\b(?:replace(?:All)?|sub)\(.*\\[rsn]/i,
};

/** How two strings that differ only in whitespace or Unicode form do so. */
export function spacingOf({ before = '', after = '' }: BlameQuery): keyof typeof RESPACES {
  if (before.trim() === after.trim()) return 'ends';
  if (before.normalize('NFKC') === after.normalize('NFKC')) return 'unicode';
  return /^\s*[{[]/.test(after) && /[}\]]\s*$/.test(after) ? 'json' : 'inside';
}

export function whitespaceRule(query: BlameQuery): Rule {
  const spacing = spacingOf(query);
  return {
    phrases: [
      ...HISTORY_PHRASES,
      'strip',
      'trim',
      'normalize',
      'content strip',
      'content trim',
      'arguments',
      'replace',
    ],
    signs: Object.entries(RESPACES).map(([name, pattern]) =>
      sign(pattern, name === spacing ? 4 : name === 'json' ? -3 : 0),
    ),
    subject: /content|\btext\b|message|msg|prompt|system|reply|argument/i,
  };
}
