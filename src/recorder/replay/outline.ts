/** The parts of a request by which a replay tells one call from another. */

import { createHash } from 'node:crypto';
import { asObject, asString, isObject, type JsonObject } from '../../common/json';
import { type Api, continuesId } from '../../providers/apis';
import { firstPresent } from '../../providers/field-path';

/**
 * A fix changes how a prompt is put together: its order, its markers, and how much history it keeps. It seldom changes
 * what the model is asked next, or what the model said last. Those two therefore identify a call.
 */
export interface CallOutline {
  /** Only calls with one purpose can stand for each other. */
  purpose: 'reply' | 'warm-up' | 'compact' | 'cache';
  model: string;
  /** All that follows the model's last turn: a question, or the results of tools. */
  question: string;
  isToolResult: boolean;
  /** The model's last turn, or the id of the stored response that the request continues. */
  lastTurn: string;
  /** The system prompt and the tools' names, which tell agents apart. */
  agent: string;
  /** All before the model's first turn, which tells conversations apart even if a fix moves text within it. */
  opening: string;
}

/** What tells long texts apart is nearly always near an end. A hash stands for the rest. */
const [HEAD_CHARS, TAIL_CHARS] = [1500, 2500];

export function outlineOf(prompt: JsonObject, url: URL, api: Api | undefined, model: string): CallOutline {
  const part = (name: 'tools' | 'system' | 'history') => [firstPresent(prompt, api?.[name] ?? [])?.value ?? []].flat();
  const all = part('history');
  const firstSaid = all.findIndex((item) => !/^(system|developer)$/.test(asString(asObject(item)?.role) ?? ''));
  const system = abridged([part('system'), firstSaid < 0 ? all : all.slice(0, firstSaid)]);
  // A request may end with the first words of the reply that it wants.
  const history = all.slice(Math.max(0, firstSaid), all.findLastIndex((item) => !isModels(item)) + 1);
  const firstTurn = history.findIndex(isModels);
  const questionStart = history.findLastIndex(isModels) + 1;
  const turnStart = history.slice(0, questionStart).findLastIndex((item) => !isModels(item)) + 1;
  const question = history.slice(questionStart);
  const toolNames = part('tools').map((tool) => (asObject(asObject(tool)?.function) ?? asObject(tool))?.name);
  return {
    purpose: purposeOf(prompt, url),
    model,
    question: abridged(question),
    isToolResult: question.some(isToolResult),
    lastTurn: continuesId(prompt) ?? abridged(history.slice(turnStart, questionStart)),
    agent: `${system} ${abridged(toolNames)}`,
    opening: `${system} ${abridged(firstTurn < 0 ? history : history.slice(0, firstTurn))}`,
  };
}

function purposeOf(prompt: JsonObject, { pathname }: URL): CallOutline['purpose'] {
  if (prompt.generate === false) return 'warm-up';
  if (pathname.endsWith('/compact')) return 'compact';
  return pathname.endsWith('/cachedContents') ? 'cache' : 'reply';
}

function isModels(item: unknown): boolean {
  const { role, type } = asObject(item) ?? {};
  return (
    role === 'assistant' ||
    role === 'model' ||
    /_call$|^(reasoning|thought|model_output|item_reference)$/.test(asString(type) ?? '')
  );
}

function isToolResult(item: unknown): boolean {
  const message = asObject(item) ?? {};
  const parts = [message, message.content, message.parts].flat().filter(isObject);
  return parts.some(
    (part) =>
      part.role === 'tool' ||
      /_(result|output)$/.test(asString(part.type) ?? '') ||
      'toolResult' in part ||
      'functionResponse' in part,
  );
}

/** These say how a message is wrapped or cached, not what it says. */
const wrapping = new Set([
  'role',
  'type',
  'status',
  'cache_control',
  'cachePoint',
  'prompt_cache_breakpoint',
  'signature',
  'thoughtSignature',
  'encrypted_content',
]);

function abridged(items: unknown[]): string {
  const values: string[] = [];
  for (const pending = items.toReversed(); pending.length > 0; ) {
    const value = pending.pop();
    if (typeof value === 'string' || typeof value === 'number') values.push(String(value));
    else if (typeof value === 'object' && value !== null) {
      for (const [key, inner] of Object.entries(value).reverse()) if (!wrapping.has(key)) pending.push(inner);
    }
  }
  const text = values.join(' ');
  if (text.length <= HEAD_CHARS + TAIL_CHARS) return text;
  // A word that was cut in two would count as a rare one.
  const [head, tail] = [
    text.slice(0, HEAD_CHARS).replace(/\w{1,40}$/, ''),
    text.slice(-TAIL_CHARS).replace(/^\w+/, ''),
  ];
  // Joining makes a copy. A template would keep the whole text alive behind its slices.
  return [head, `0${createHash('sha1').update(text).digest('hex')}`, tail].join(' ');
}
