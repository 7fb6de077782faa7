import { extname } from 'node:path';
import { outlineCode } from './code';
import { outlineJson, outlineYaml } from './data';
import { go } from './go';
import { tsx, typescript } from './javascript';
import type { Outline } from './outline';
import { outlineQuoted, outlineText } from './plain';
import { python } from './python';
import { rust } from './rust';
import type { Grammar } from './syntax';

export interface Language {
  extensions: string;
  /** Code runs; data holds strings under keys; text is itself the string. */
  family: 'code' | 'data' | 'text';
  outline(source: string): Outline | Promise<Outline | undefined>;
  grammar?: Grammar;
  /** The two ends of a comment that leaves no trace in the prompt. */
  comment?: [open: string, close: string];
  /** In this language it is a line break after a comment that would reach the prompt. */
  commentsInline?: boolean;
}

const SLASHES: Language['comment'] = ['// ', ''];
const HASH: Language['comment'] = ['# ', ''];

const plainText: Language = { extensions: '', family: 'text', outline: outlineText };

function parsed(extensions: string, grammar: Grammar, comment: Language['comment']): Language {
  return { extensions, family: 'code', grammar, outline: (text) => outlineCode(grammar, text), comment };
}

const languages: Language[] = [
  parsed('ts mts cts', typescript, SLASHES),
  parsed('tsx js jsx mjs cjs', tsx, SLASHES),
  parsed('py pyi', python, HASH),
  parsed('go', go, SLASHES),
  parsed('rs', rust, SLASHES),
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

const byExtension = new Map(
  languages.flatMap((language) => language.extensions.split(' ').map((name) => [`.${name}`, language])),
);

export function languageOf(path: string): Language {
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
