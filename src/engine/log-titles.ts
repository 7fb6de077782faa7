/** Names for the sessions of Claude Code and Codex, whose files are named by UUID. */

import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { excerpt } from '../analysis/compare/text';
import { asArray, asObject, asString, isObject, type JsonObject, tryParse } from '../common/json';
import { visibleLine } from '../common/visible';

/** The first prompt is near the start of a log, and the newest title is near its end. The middle is not read. */
const HEAD_BYTES = 256 << 10;
const TAIL_BYTES = 64 << 10;
const MAX_TITLE = 100;

/** The name that the user or the tool gave a session, or else the user's first prompt. */
export async function sessionTitle(path: string): Promise<string | undefined> {
  const records = parseLines(await headAndTail(path).catch(() => ''), /"(custom-title|ai-title|user|user_message)"/);
  const newest = (field: string) => records.flatMap((record) => asString(record[field]) ?? []).at(-1);
  const title = newest('customTitle') ?? newest('aiTitle') ?? records.flatMap(typedTexts)[0];
  return title === undefined ? undefined : oneLine(title);
}

/** The names that Codex has for its sessions, by the id that ends a rollout's file name. */
export async function codexTitles(home: string): Promise<Map<string, string>> {
  const index = await readFile(join(home, 'session_index.jsonl'), 'utf8').catch(() => '');
  const titles = new Map<string, string>();
  for (const { id, thread_name: name } of parseLines(index, /thread_name/))
    if (typeof id === 'string' && typeof name === 'string' && name) titles.set(id, oneLine(name));
  return titles;
}

/** What the user typed. Both tools also send context as the user, which starts with a tag or a known heading. */
function typedTexts(record: JsonObject): string[] {
  if (record.isMeta === true) return [];
  const message = asObject(record.message) ?? asObject(record.payload) ?? {};
  const content = message.type === 'user_message' ? message.message : message.role === 'user' && message.content;
  const texts = typeof content === 'string' ? [content] : asArray(content).map((part) => asObject(part)?.text);
  return texts.filter((text): text is string => typeof text === 'string' && /^\s*(?!# AGENTS)[^\s<]/.test(text));
}

function parseLines(text: string, wanted: RegExp): JsonObject[] {
  return text.split('\n').flatMap((line) => (wanted.test(line) ? [tryParse(line)].filter(isObject) : []));
}

function oneLine(text: string): string {
  return visibleLine(excerpt(text.slice(0, 1000).trim().replace(/\s+/g, ' '), MAX_TITLE));
}

async function headAndTail(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const read = async (position: number, length: number) =>
      (await file.read({ buffer: Buffer.alloc(length), position })).buffer.toString();
    if (size <= HEAD_BYTES + TAIL_BYTES) return await read(0, size);
    return `${await read(0, HEAD_BYTES)}\n${await read(size - TAIL_BYTES, TAIL_BYTES)}`;
  } finally {
    await file.close();
  }
}
