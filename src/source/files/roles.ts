import { languageOf } from '../languages';

/** What a file is for, by its path. Only `main` is expected to write prompts; the others tend to quote them. */
export type Role = 'main' | 'example' | 'copy' | 'doc' | 'test';

const TEST =
  /(?:^|\/)(?:tests?|__tests__|specs?|testdata|fixtures?|__fixtures__|__snapshots__|snapshots|__mocks__|cassettes|golden|e2e)\/|(?:^|\/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](?:tests?|spec)\.\w+$|\.(?:snap|golden)$/i;
const DOC =
  /(?:^|\/)(?:docs?|documentation|website|blog|wiki)\/.*\.(?:mdx?|rst|txt|html|adoc)$|(?:^|\/)(?:readme|changelog|changes|history|contributing|release[-_]?notes)(?:[._-][\w-]+)?(?:\.(?:mdx?|rst|txt|adoc))?$/i;
const COPY =
  /(?:^|\/)(?:dist|build|out|target|vendor|third_party|legacy|old|archived?|deprecated|backups?)\/|[._-](?:old|legacy|bak|backup|orig|copy)(?:\.\w+)?$|\.d\.[cm]?ts$/i;
const EXAMPLE = /(?:^|\/)(?:examples?|samples?|demos?|cookbooks?|bench(?:marks?|es)?|evals?|docs?)\//i;
/** A prompt about changelogs is no changelog. */
const PROMPT = /^(?!(?:.*\/)?docs?\/)(?:.*\/)?(?:prompts?|templates)\/(?:.*\/)?(?!readme\.)[^/]+$/i;

export function roleOf(file: string): Role {
  if (TEST.test(file) || /[a-z]Tests?\.\w+$/.test(file)) return 'test';
  if (DOC.test(file) && !/\.(?:py|[cm]?[jt]sx?|go|rs)$/.test(file) && !PROMPT.test(file)) return 'doc';
  return COPY.test(file) ? 'copy' : EXAMPLE.test(file) ? 'example' : 'main';
}

export function isDecoy(role: Role): boolean {
  return role === 'test' || role === 'doc';
}

export function isProgram({ role, path }: { role: Role; path: string }): boolean {
  return !isDecoy(role) && languageOf(path).family === 'code';
}

/** The evidence, in bits, that a place needs to make up for being in such a file. */
export const HANDICAP: Record<Role, number> = { main: 0, example: 4, copy: 10, doc: 20, test: 20 };

/** How many folders lie between a file and the nearest folder that also holds another. -1 for the file itself. */
export function stepsUp(from: string, to: string): number {
  if (from === to) return -1;
  let shared = 0;
  while (shared < from.length && from[shared] === to[shared]) shared++;
  return from.slice(shared).split('/').length - 1;
}
