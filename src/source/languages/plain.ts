import { unescape, verbatim } from '../text/escapes';
import { addText, templateOf } from '../text/placeholders';
import { TemplateDraft, type Template } from '../text/template';
import type { Outline } from './outline';

/** Markdown, text, Jinja and Handlebars: the file is the template. */
export function outlineText(source: string): Outline {
  const end = source.trimEnd().length;
  return { templates: [templateOf(verbatim(source, 0, source.length), { start: 0, end, names: [], whole: true })] };
}

/** Comments, then the forms of string that most languages share: triple quotes, here-documents and quotes. */
const STRING =
  /\/\/.*|\/\*[^]*?(?:\*\/|(?![^]))|^[ \t]*#(?!\{).*|("""|''')([^]*?)\1|<<[<~-]?['"]?([A-Z_]{1,40})['"]?.{0,200}\n((?:(?!<<[<~-]?['"]?[A-Z_])[^]){0,50000}?)^[ \t]*\3\b|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'/dgm;
/** Code between two strings that joins them, perhaps with a value. */
const JOINS = /^\s*(?:\+|\.\.?|<<|&|\)\s*\.append\()\s*(?:([^;]*?\S)\s*(?:\+|\.\.?|<<|&|\)\s*\.append\()\s*)?$/ds;
const TRAILING_VALUE = /^\s*(?:\+|\.\.? |<<|\)\s*\.append\()\s*([\w$@][^;\n]*?)\)?;?$/dm;
const NAMED = /([\w$]+)["']?\s*(?:=>|[:=]|\()\s*[$@]?$/;

/** Code in a language with no parser: its strings are found by their quotes. */
export function outlineQuoted(source: string): Outline {
  const templates: Template[] = [];
  let open: { draft: TemplateDraft; start: number; end: number; names: string[] } | undefined;
  const hole = (draft: TemplateDraft, from: number, found: RegExpExecArray | null) => {
    const at = found?.indices?.[1];
    if (at) draft.hole({ start: from + at[0], end: from + at[1] });
    return from + (at?.[1] ?? 0);
  };
  const close = () => {
    if (!open) return;
    const { draft, start, end, names } = open;
    const tail = TRAILING_VALUE.exec(source.slice(end, end + 200));
    templates.push(draft.finish({ start, end: hole(draft, end, tail?.index === 0 ? tail : null), names }));
  };
  for (const match of source.matchAll(STRING)) {
    const content = [2, 4, 5, 6].map((group) => match.indices![group]).find(Boolean);
    if (!content) continue;
    const joins = open && match.index - open.end < 200 ? JOINS.exec(source.slice(open.end, match.index)) : null;
    if (open && joins) hole(open.draft, open.end, joins);
    else {
      close();
      const name = NAMED.exec(source.slice(Math.max(0, match.index - 80), match.index))?.[1];
      open = { draft: new TemplateDraft(), start: match.index, end: 0, names: name ? [name] : [] };
    }
    addText(open.draft, unescape(source, ...content, { keepsUnknown: true }));
    open.end = match.index + match[0].length;
  }
  close();
  return { templates };
}
