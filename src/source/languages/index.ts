import { extname } from 'node:path';
import { outlineCode } from './code';
import { outlineJson, outlineYaml } from './data';
import { go } from './go';
import { tsx, typescript } from './javascript';
import type { Outline } from './outline';
import { outlineQuoted, outlineText } from './plain';
import { python } from './python';
import { rust } from './rust';

export interface Language {
  extensions: string;
  /** Code runs; data holds strings under keys; text is itself the string. */
  family: 'code' | 'data' | 'text';
  outline(source: string): Outline | Promise<Outline | undefined>;
  /** The two ends of a comment that leaves no trace in the prompt. */
  comment?: [open: string, close: string];
  /** In this language it is a line break after a comment that would reach the prompt. */
  commentsInline?: boolean;
}

const SLASHES: Language['comment'] = ['// ', ''];
const HASH: Language['comment'] = ['# ', ''];

const plainText: Language = { extensions: '', family: 'text', outline: outlineText };

const languages: Language[] = [
  { extensions: 'ts mts cts', family: 'code', outline: (text) => outlineCode(typescript, text), comment: SLASHES },
  { extensions: 'tsx js jsx mjs cjs', family: 'code', outline: (text) => outlineCode(tsx, text), comment: SLASHES },
  { extensions: 'py pyi', family: 'code', outline: (text) => outlineCode(python, text), comment: HASH },
  { extensions: 'go', family: 'code', outline: (text) => outlineCode(go, text), comment: SLASHES },
  { extensions: 'rs', family: 'code', outline: (text) => outlineCode(rust, text), comment: SLASHES },
  { extensions: 'json jsonc json5 ipynb', family: 'data', outline: outlineJson },
  { extensions: 'yaml yml', family: 'data', outline: outlineYaml, comment: HASH },
  { extensions: 'toml', family: 'data', outline: outlineQuoted, comment: HASH },
  {
    extensions: 'j2 jinja jinja2 njk twig',
    family: 'text',
    outline: outlineText,
    comment: ['{# ', ' #}'],
    commentsInline: true,
  },
  { extensions: 'hbs handlebars mustache', family: 'text', outline: outlineText, comment: ['{{! ', ' }}'] },
  { extensions: 'gotmpl', family: 'text', outline: outlineText, comment: ['{{/* ', ' */}}'], commentsInline: true },
  {
    extensions: 'java kt kts scala groovy cs fs swift dart php c cc cpp h hpp m zig vue svelte',
    family: 'code',
    outline: outlineQuoted,
    comment: SLASHES,
  },
  { extensions: 'rb ex exs pl r jl sh bash zsh ps1 nim', family: 'code', outline: outlineQuoted, comment: HASH },
  { extensions: 'lua', family: 'code', outline: outlineQuoted, comment: ['-- ', ''] },
];

let byExtension: Map<string, Language> | undefined;

export function languageOf(path: string): Language {
  byExtension ??= new Map(
    languages.flatMap((language) => language.extensions.split(' ').map((name) => [`.${name}`, language])),
  );
  return byExtension.get(extname(path).toLowerCase()) ?? plainText;
}

/** A file that its language cannot read, or that is too much for the parser, is read as text. */
export async function outlineOf(language: Language, source: string): Promise<Outline> {
  try {
    return (await language.outline(source)) ?? outlineText(source);
  } catch (error) {
    if (error instanceof RangeError) return outlineText(source);
    throw error;
  }
}
