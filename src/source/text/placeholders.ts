import type { Node } from '../languages/syntax';
import type { Decoded } from './escapes';
import { TemplateDraft, type Template } from './template';

/** The arguments of the call that formats a string. */
export interface Arguments {
  style: 'braces' | 'percent';
  positional: Node[];
  named: Map<string, Node>;
  /** How many positional placeholders have been filled. */
  used: number;
}

/**
 * The placeholders of Jinja, Handlebars, Go templates, format strings, printf and home-made substitution. Any string may
 * be a template for any of them, and mistaking plain text for one costs little, since a hole also matches itself.
 */
const PLACEHOLDER = new RegExp(
  [
    // Each of these ends at the next opening of its kind, so that a file of unclosed tags is read in linear time.
    /(?<comment>\{#(?:(?!\{#)[^]){0,2000}?#\}|\{\{~?!--(?:(?!\{\{~?!)[^]){0,2000}?--~?\}\}|\{\{-? ?(?:!|\/\*)(?:(?!\{\{-? ?[!/])[^]){0,2000}?\}\})/,
    /\{%[-+]?\s{0,40}(?<tag>\S(?:(?!\{%)[^]){0,500}?)\s{0,40}[-+]?%\}/,
    /\{\{\{?[-~]?\s{0,40}(?<mustache>[\p{L}_.$#/>^&(@][^{}]{0,300}?)\s{0,40}[-~]?\}?\}\}/u,
    /[$#]\{(?<dollar>[^{}\n]{1,200})\}/,
    /\{(?<braces>[\p{L}\d_.[\]]*)(?:![rsa])?(?::[^{}\n"]{0,24})?\}/u,
    /(?<!%)%(?<percent>\(\w+\)|\[\d+\]|\d+\$|)[-+#0]?\d*(?:\.\d+)?[sdvqf](?![a-z])/,
    /(?<word>\$[A-Za-z_]\w*|__[A-Z][A-Z_]{0,80}__|<<[A-Z_]+>>|\[\[\w+\]\]|%[A-Z][A-Z_]+%)/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'gu',
);
const OPENS = /^(?:[#^]|(?:if|for|range|with|unless|macro)\b)/;
const CONTINUES = /^(?:else|elif)\b/;
const CLOSES = /^(?:\/|end(?:if|for|with|unless|macro)?$)/;
const INCLUDES = /^include\b/;

/** Adds a string to a draft, with a hole for each placeholder. */
export function addText(draft: TemplateDraft, decoded: Decoded, format?: Arguments): void {
  const { text, offsets } = decoded;
  let done = 0;
  let depth = 0;
  const used = { braces: 0, percent: 0 };
  if (format) used[format.style] = format.used;
  for (const match of /[{%$_<[]/.test(text) ? text.matchAll(PLACEHOLDER) : []) {
    const { comment, tag, mustache, dollar, braces, percent, word } = match.groups!;
    draft.add(decoded, done, match.index);
    done = match.index + match[0].length;
    if (comment) continue;
    const code = tag ?? mustache ?? dollar;
    const from = code ? match.index + match[0].indexOf(code) : match.index;
    const span = { start: offsets[from]!, end: offsets[code ? from + code.length - 1 : done - 1]! + 1 };
    const control = tag ?? mustache ?? '';
    if (CLOSES.test(control) || CONTINUES.test(control)) {
      if (depth > 0) draft.leave();
      depth = Math.max(0, depth - 1);
    }
    if (OPENS.test(control) || CONTINUES.test(control)) {
      if (!CONTINUES.test(control)) draft.conditions.push(span);
      draft.enter();
      depth++;
    } else if (CLOSES.test(control) || (tag && !INCLUDES.test(tag))) {
      draft.cut();
    } else {
      const style = braces !== undefined ? 'braces' : percent !== undefined ? 'percent' : undefined;
      const key = keyOf(code ?? braces ?? percent ?? word!, style === 'percent') ?? (style ? used[style]++ : '');
      const fills =
        typeof key === 'string' ? format?.named.get(key) : style === format?.style && format?.positional[key];
      draft.hole({ ...span, key, value: fills || undefined });
    }
  }
  draft.add(decoded, done);
  while (depth-- > 0) draft.leave();
  if (format) format.used = used[format.style];
}

function keyOf(code: string, countsFromOne: boolean): string | number | undefined {
  const key = /[\p{L}\d][\p{L}\d_]*/u.exec(code)?.[0].replace(/_+$/, '');
  return key && /^\d+$/.test(key) ? Number(key) - (countsFromOne ? 1 : 0) : key;
}

/** The template of one string. */
export function templateOf(decoded: Decoded, rest: Omit<Template, 'parts' | 'conditions'>): Template {
  const draft = new TemplateDraft();
  addText(draft, decoded);
  return draft.finish(rest);
}
