import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { blame } from '../../src/source/blame';
import { Workspace } from '../../src/source/workspace';

/** A workspace of these files, removed after the test. */
export function workspaceOf(files, isLog = (_path) => false) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-source-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true }));
  const at = (file) => path.join(root, file);
  const write = (file, text) => {
    fs.mkdirSync(path.dirname(at(file)), { recursive: true });
    fs.writeFileSync(at(file), text);
  };
  for (const [file, text] of Object.entries(files)) write(file, text);
  return { workspace: new Workspace([root], isLog), root, at, write };
}

/** A query for a prompt in which `«before|after»` marks each change. */
export function queryOf(cause, marked, { path = '/system', tier = 'system', more = [] as string[] } = {}) {
  const [before, after] = ['$1', '$2'].map((side) => marked.replace(/«([^|»]*)\|([^»]*)»/g, side));
  let index = 0;
  while (index < before.length && before[index] === after[index]) index++;
  const textsOf = (text) => [
    ...more.map((text, i) => ({ path: `/tools/${i}/description`, tier: 'tools', role: 'tool', text })),
    { path, tier, role: tier === 'system' ? 'system' : 'user', text },
  ];
  return { cause, path, before, after, index, texts: textsOf(after), earlierTexts: textsOf(before) };
}

/** A query for a change that is in no string. */
export const withoutText = (cause, more = {}) => ({ cause, texts: [], earlierTexts: [], ...more });

export const settingChange = (cause, name, before, after) => withoutText(cause, { setting: { name, before, after } });

export function hasTools(before, after) {
  const texts = (names) => names.map((text, i) => ({ path: `/tools/${i}/name`, tier: 'tools', role: '', text }));
  return { cause: 'tools-changed', path: '/tools/1/name', texts: texts(after), earlierTexts: texts(before) };
}

/** A query for one old message that has become another. */
export function edits(role, before, after) {
  const query = queryOf('history-edited', `«${before}|${after}»`, { path: '/messages/2/content', tier: 'messages' });
  const inRole = (texts) => texts.filter(({ text }) => text).map((text) => ({ ...text, role }));
  return { ...query, texts: inRole(query.texts), earlierTexts: inRole(query.earlierTexts) };
}

/** The source text of a range. */
export function textAt({ path, line, column, endLine, endColumn }) {
  const lines = fs
    .readFileSync(path, 'utf8')
    .replace(/^\uFEFF/, '')
    .split('\n')
    .slice(line - 1, endLine);
  return lines.with(-1, lines.at(-1)!.slice(0, endColumn)).join('\n').slice(column);
}

/** Blames a query, and describes each source as `file:line text`. */
export async function blameIn(files, query) {
  const { sources, tied, fix, changedFiles } = await blame(workspaceOf(files).workspace, query);
  const describe = (range) => range && `${range.file}:${range.line} ${textAt(range)}`;
  const [first] = sources;
  return {
    ...first,
    at: describe(first),
    from: describe(first?.computedAt),
    all: sources.map(describe),
    tied,
    fix,
    changedFiles,
  };
}

/** Blames a query in files where a `HERE` comment marks each line that would be right. */
export async function blameMarked(files, query) {
  const entries = Object.entries<string>(files);
  const right = entries.flatMap(([file, text]) =>
    text.split('\n').flatMap((line, i) => (line.endsWith('HERE') ? `${file}:${i + 1}` : [])),
  );
  const unmarked = entries.map(([file, text]) => [file, text.replace(/ +(?:\/\/|#) HERE$/gm, '')]);
  return { ...(await blameIn(Object.fromEntries(unmarked), query)), right };
}

const SUBJECTS = [
  'A refund',
  'Each parcel',
  'The ledger',
  'An open ticket',
  'Every voucher',
  'A late order',
  'The manifest',
];
const VERBS = [
  'must be checked against',
  'is never sent without',
  'should be filed beside',
  'takes precedence over',
  'is summarised in',
];
const OBJECTS = [
  'the customs form',
  'its first invoice',
  'the weekly digest',
  'a signed receipt',
  'the depot schedule',
  'last month’s audit',
];

/** Generated prose that repeats its phrases, as long prompts do. */
export function prose(sentences, seed = 1) {
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  return Array.from({ length: sentences }, () => `${pick(SUBJECTS)} ${pick(VERBS)} ${pick(OBJECTS)}.`).join('\n');
}
