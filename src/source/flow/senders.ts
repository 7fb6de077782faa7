/** Recognises the code that sends a request to a model, or puts one together. */

import type { Document } from '../document';
import {
  argumentsOf,
  calleeOf,
  child,
  type Node,
  nameOf,
  receiverOf,
  targetOf,
  valueOf,
  visit,
} from '../languages/syntax';
import type { ApiName } from '../types';
import { fieldOfKey, type PromptField, plainKey } from './fields';
import type { TraceStart } from './step';

/** A call to a model, the definition of an agent, or an object with the keys of a request. */
export interface Sender {
  document: Document;
  node: Node;
  kind: 'call' | 'agent' | 'body';
  /** The APIs that it can speak. Absent where it can speak any. */
  apis?: ApiName[];
  /** Set where only a recorded stack shows that the call sends a request. */
  isUnknown?: boolean;
}

/** By the end of the callee's text. */
const CALLS: { callee: RegExp; kind: Sender['kind']; apis?: ApiName[] }[] = [
  {
    callee: /\bmessages(?:\.with_\w+)?\.(?:create|stream|parse|new(?:streaming)?|tool_?runner)$/i,
    kind: 'call',
    apis: ['anthropic'],
  },
  {
    callee:
      /\bcompletions(?:\.with_\w+)?\.(?:create|stream|parse|new(?:streaming)?|run_?tools)$|\bCreateChatCompletion\w*$/i,
    kind: 'call',
    apis: ['chat'],
  },
  {
    callee: /\bresponses(?:\.with_\w+)?\.(?:create|stream|parse|new(?:streaming)?)$/i,
    kind: 'call',
    apis: ['responses'],
  },
  {
    callee: /\bgenerate_?content(?:_?stream|_async)?$|\bchats\.create$|\binteractions\.create$/i,
    kind: 'call',
    apis: ['gemini'],
  },
  { callee: /\.converse(?:_?stream)?$|\bConverse(?:Stream)?Command$/i, kind: 'call', apis: ['bedrock'] },
  { callee: /\binvoke_?model\w*$/i, kind: 'call', apis: ['bedrock', 'anthropic'] },
  { callee: /\b(?:generate|stream)(?:Text|Object)$|\ba?completion$|\blitellm\.a?responses$/, kind: 'call' },
  {
    callee: /\b(?:ToolLoop|Experimental_)?Agent(?:\[.*\])?$|\bcreate_?(?:react_?|deep_?|tool_?calling_?)?agent$/i,
    kind: 'agent',
  },
];
/** These run an agent or a chat model of a framework, and much else too. */
const INVOKES =
  /^(?:a?invoke|a?stream(?:_?events)?|generate|run(?:_sync|_stream(?:ed)?)?|send_?message(?:_?stream)?)$/i;
const MODEL_OBJECT = /agent|llm|model|graph|chain|runner|chat/i;

/** Phrases that a file with a sender tends to hold, and a pattern that its text must match. */
export const SENDER_PHRASES = [
  'messages create',
  'messages stream',
  'messages new',
  'completions create',
  'responses create',
  'generate content',
  'converse',
  'stream text',
  'generate text',
  'acompletion',
  'litellm',
  'create agent',
  'new agent',
  'import agent',
  'langchain',
  'chat completions',
  'max tokens',
  'model messages',
  'messages',
  'instructions',
];
export const MAY_SEND =
  /\b(?:messages|completions|responses)\s*\.(?:create|stream|parse|new)|generate_?content|\bconverse|invoke_?model|(?:generate|stream)(?:Text|Object)\(|\ba?completion\(|\bAgent(?:\[.*\])?\(|create_?\w*agent\(|chat\/completions|v1\/messages|\/responses\b|\.a?invoke\(/i;

export function sendersIn(document: Document): Sender[] {
  const found: Sender[] = [];
  const { root } = document.outline;
  if (!root) return found;
  visit(root, (node) => {
    const known = node.kind === 'call' ? senderAt(document, node) : undefined;
    const keys = known ? [] : keysIn(document, node);
    const history = keys.find((key) => fieldOfKey(key) === 'messages' && key !== 'prompt');
    const isBody =
      history !== undefined &&
      keys.some((key) => /^(?:model(?:id)?|maxtokens|anthropicversion|generationconfig|systeminstruction)$/.test(key));
    if (known) found.push(known);
    else if (isBody) found.push({ document, node, kind: 'body', apis: apisOfBody(keys, history) });
  });
  return found;
}

function senderAt(document: Document, node: Node): Sender | undefined {
  const callee = calleeOf(node);
  if (!callee || argumentsOf(node).length === 0) return undefined;
  const text = document.text.slice(Math.max(callee.start, callee.end - 100), callee.end).replace(/\s+|\?(?=\.)/g, '');
  const row = CALLS.find(({ callee }) => callee.test(text));
  if (row?.kind === 'agent' && !isAgentOfModel(document, node)) return undefined;
  // A database has `messages.create` too.
  const isVendors =
    /client|anthropic|claude|openai|beta|llm|api|sdk|\)\./i.test(text) ||
    argumentKeys(document, node).includes('model');
  if (row)
    return /messages\./i.test(text) && !isVendors ? undefined : { document, node, kind: row.kind, apis: row.apis };
  const subject = receiverOf(node) ?? argumentsOf(node)[0];
  const isInvoked = INVOKES.test(nameOf(callee, document.text)) && MODEL_OBJECT.test(nameOf(subject, document.text));
  return isInvoked ? { document, node, kind: 'call' } : undefined;
}

/** HTTP has agents too. */
function isAgentOfModel(document: Document, call: Node): boolean {
  const [first] = argumentsOf(call);
  if (first && first.kind !== 'object' && /model/i.test(nameOf(first, document.text))) return true;
  return argumentKeys(document, call).some((key) => key === 'model' || fieldOfKey(key));
}

/** What a sender's own arguments rule out. */
export function limitsOf({ document, node, kind }: Sender): { hasTools?: boolean; mostMessages: number } {
  const entries = [node, ...argumentsOf(node)].flatMap((one) =>
    one.kind === 'call' && one === node ? argumentsOf(one) : one.kind === 'object' ? one.children : [],
  );
  const keyed = (field: PromptField) =>
    entries.find((entry) => fieldOfKey(nameOf(targetOf(entry) ?? entry, document.text)) === field);
  const messages = kind === 'agent' ? undefined : keyed('messages');
  const list = messages?.kind === 'pair' ? valueOf(messages) : undefined;
  const isWrittenOut = list?.kind === 'list' && list.children.every((item) => item.kind === 'object');
  return { hasTools: keyed('tools') && true, mostMessages: isWrittenOut ? list.children.length : Infinity };
}

function argumentKeys(document: Document, call: Node): string[] {
  return [call, ...argumentsOf(call)].flatMap((node) => keysIn(document, node));
}

/** The plain keys of an object, or the named arguments of a call. */
function keysIn(document: Document, node: Node): string[] {
  const entries =
    node.kind === 'call' ? argumentsOf(node) : node.kind === 'object' || node.kind === 'list' ? node.children : [];
  const isKeyed = (entry: Node) => entry.kind === 'pair' || entry.kind === 'assign';
  const isShorthand = (entry: Node) =>
    entry.kind === 'name' && (node.kind === 'object' || (node.kind === 'call' && !!child(node, 'body')));
  return entries.flatMap((entry) =>
    isKeyed(entry) || isShorthand(entry) ? plainKey(nameOf(targetOf(entry) ?? entry, document.text)) : [],
  );
}

function apisOfBody(keys: string[], history: string): ApiName[] | undefined {
  if (history === 'input') return ['responses', 'gemini'];
  if (history === 'contents') return ['gemini'];
  return keys.includes('modelid') ? ['bedrock'] : undefined;
}

/** Where a trace of a sender's request starts. */
export function startsOf({ document, node, kind, isUnknown }: Sender, wantsMessages: boolean): TraceStart[] {
  const list = node.kind === 'call' ? child(node, 'arguments', 'body') : undefined;
  const whole: TraceStart = { document, node, depth: 'request' };
  const starts: TraceStart[] = [list ? { ...whole, node: list } : whole];
  if (kind === 'body') {
    // Code often adds to a body after it has made the body.
    const holder = node.parent?.kind === 'assign' ? targetOf(node.parent) : undefined;
    return holder?.kind === 'name' ? [...starts, { ...whole, node: holder }] : starts;
  }
  const receiver = receiverOf(node);
  // A function may have been given some arguments earlier, as with `partial`.
  const bound = receiver ?? (isUnknown ? calleeOf(node) : undefined);
  if (bound) starts.push({ ...whole, node: bound, cost: 1 });
  // A framework takes the messages with no key, as in `model.invoke(messages)` and `run(agent, messages)`.
  const isInvoked = INVOKES.test(nameOf(calleeOf(node), document.text));
  const plain = argumentsOf(node).filter(({ kind }) => kind !== 'pair' && kind !== 'object');
  const messages = plain[!receiver || /runner/i.test(document.slice(receiver)) ? 1 : 0];
  if (isInvoked && wantsMessages && messages)
    starts.push({ document, node: messages, depth: 'field', field: 'messages' });
  return starts;
}
