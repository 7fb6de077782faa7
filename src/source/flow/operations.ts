/** Says what a step of a trace does to the data that passes through it. */

import type { Document } from '../document';
import {
  argumentsOf,
  calleeOf,
  child,
  enclosing,
  type Node,
  nameOf,
  operatorOf,
  receiverOf,
  targetOf,
  valueOf,
  visit,
} from '../languages/syntax';
import { contains } from '../text/flat';
import { identifiersOf, spaced } from '../text/names';
import { BREAKPOINT_KEY, isContentKey, plainKey } from './fields';
import { bindingsAt, conditionsOf, eachOf, exitsBefore, guardsOf, isLoop, returnsOf, testOf } from './scopes';
import type { TraceStep } from './step';
import { volatilityOf } from './volatility';

export type Operation =
  /** Keeps the last items, or removes the first. */
  | 'dropsOldest'
  /** Starts from a computed position. */
  | 'skips'
  /** Copies items until a limit is reached. */
  | 'fillsBudget'
  /** Keeps the first items or characters. */
  | 'keepsStart'
  | 'filters'
  | 'removes'
  /** Adds an item only on a condition. */
  | 'mayAdd'
  | 'prepends'
  /** Takes one of several values. */
  | 'chooses'
  | 'sorts'
  | 'shuffles'
  /** Adds items in the order in which tasks finish. */
  | 'races'
  /** Lists items in the order in which another program gives them. */
  | 'gathers'
  /** Makes one item for each item of a collection, in that collection's order. */
  | 'lists'
  /** Removes items and adds them again at the end. */
  | 'requeues'
  /** Puts other content into an item that exists. */
  | 'overwrites'
  | 'replacesText'
  | 'trims'
  | 'normalises'
  | 'respaces'
  | 'encodes'
  | 'sortsKeys'
  | 'joins'
  | 'hashes'
  | 'clock'
  | 'random'
  | 'marks'
  /** Makes a message in the model's role, with no reasoning in it. */
  | 'stores';

/** An operation, and the code to show for it. */
export interface Act {
  operation: Operation;
  node: Node;
}

/** By the text of a call from its function's name on, or of a subscript from its bracket on. The first match counts. */
const SPELLINGS: [Operation, RegExp][] = [
  [
    'dropsOldest',
    /^\[\s*-(?!1:)[^\]:]+:\s*\]|^\[\s*(?:max\(.*)?len\(.*\)\s*-.*:\s*\]|^\[.*\.len\(\).*\.\.\s*\]|^slice\(\s*-(?!1\))|^slice\((?!0,)[^]*\.length\s*-/,
  ],
  [
    'dropsOldest',
    /^(?:shift|popleft|pop_front|removeFirst)\(\)|^(?:pop|remove)\([012]\)|^(?:splice|toSpliced)\([^,]+,[^,]*[^0,\s][^,]*\)$|^(?:drain|split_off|takeLast|takeRight|ltrim)\(|^deque\([^]*(?:maxlen|,)|^lrange\(.*-\w.*,/,
  ],
  [
    'skips',
    /^\[\s*(?![-\d\s]+:)[^\]:]+:\s*\]|^\[\s*(?!\d+\.)[^\]]+\.\.\s*\]|^(?:slice|skip|islice)\(\s*(?!-?\d+\s*[,)])[^)]/,
  ],
  [
    'keepsStart',
    /^\[\s*0?\s*(?::|\.\.)\s*[^\]\s-][^\]]*\]|^(?:slice|substring|substr)\(0,(?! ?-|.*\.length\s*-)|^(?:truncate\w*|take|shorten|nlargest|nsmallest|partition)\(|^most_common\(\w|^split\([^)]*,\s*(?:maxsplit=)?1\)/,
  ],
  ['filters', /^(?:filter(?:_map)?|retain\w*|DeleteFunc|filterfalse)\(/],
  ['removes', /^(?:pop|remove|delete|discard|omit)\(/],
  ['prepends', /^(?:unshift|appendleft|push_front|move_to_end|rotate\w*)\(|^(?:insert|splice|toSpliced)\(/],
  ['shuffles', /^(?:shuffle|sample)\(|^(?:sort|toSorted)\([^]*random/i],
  ['races', /^(?:as_completed|imap_unordered|buffer_unordered|join_next|race)\(/],
  [
    'sortsKeys',
    /^dumps?\([^]*(?:sort_keys\s*=\s*True|OPT_SORT_KEYS)|^(?:stable|canonical|sorted)\w*(?:stringify|json)\w*\(|^(?:sortKeys|MessageToDict|safe_dump)\(|^sorted\(.*\.items\(\)|^stringify\([^]*\.sort\(/i,
  ],
  ['gathers', /^(?:list_?tools|load_?mcp_?tools)\(/i],
  ['sorts', /^(?:sort|sorted|toSorted|sort_by\w*|sortBy|orderBy|Slice(?:Stable)?|SortFunc)\(/],
  ['trims', /^(?:[lr]?strip|trim(?:_?(?:start|end|left|right|space))?)\(/i],
  ['normalises', /^(?:normalize|nfk?[cd])\(/],
  [
    'respaces',
    /^split\(\)|^(?:split_whitespace|Fields|splitlines|dedent|cleandoc|fill|expandtabs)\(|^(?:replace(?:All)?|sub|split)\([^]*(?:\\[rst]|\\n[{+\\]| {2})/,
  ],
  ['replacesText', /^(?:replace(?:All)?|sub|removeprefix|removesuffix)\(/i],
  ['encodes', /^(?:dumps?|stringify|Marshal(?:Indent)?|to_string_pretty|model_dump_json|fromEntries)\(/],
  ['joins', /^join\(/i],
  ['hashes', /^(?:sha\d+|md5|blake2\w|createHash|hash|Sum\d*)\(/],
  ['chooses', /^(?:choices?|next|find)\((?!\))/],
];
const ADDS = /^(?:push\w*|append|extend|add|insert|unshift|appendleft|set)$/i;
const NEWEST_ROWS = /\bDESC\b[^]*\bLIMIT\b/i;

/** What a step does, if it is anything that can break a cache. */
export function actsOf(step: TraceStep): Act[] {
  const { document, node } = step;
  const acts: Act[] = [];
  const act = (operation: Operation | undefined | false, shown = node) =>
    operation && acts.push({ operation, node: shown });
  const head = headOf(document, node);
  const volatility = volatilityOf(document, node);
  act(volatility);
  const sortsKeys = /^(?:sort|toSorted)\(/.test(head ?? '') && /^Object\.(?:keys|entries)\(/.test(document.slice(node));
  if (sortsKeys) act('sortsKeys');
  else if (head) {
    const operation = SPELLINGS.find(([, pattern]) => pattern.test(head))?.[0];
    if (operation === 'skips' && startsFromEnd(document, node, head)) act('dropsOldest');
    else act(operation === 'dropsOldest' && takesOutSystem(document, node) ? 'removes' : operation);
  }
  act(/^(?:most_common|nlargest|nsmallest)\(/.test(head ?? '') && 'sorts');
  if (isBreakpoint(document, node)) act('marks');
  if (node.kind === 'comprehension' || (node.kind === 'each' && step.depth === 'field') || head?.startsWith('map('))
    act('lists');
  if (isBareReply(document, node)) act('stores');
  if (putsListFirst(document, node)) act('prepends');
  if (joinsServersTools(document, node)) act('gathers');

  if (node.kind === 'string') act(NEWEST_ROWS.test(document.slice(node)) && 'dropsOldest');
  else if (node.kind === 'comprehension') {
    const test = node.children.find(({ type }) => type === 'if_clause');
    if (test) act('filters', test);
  } else if (node.kind === 'branch') act('chooses');
  else if (node.kind === 'member') act(isLookup(document, node) && 'chooses');
  else if (/^del(?:ete)? /.test(document.text.slice(node.start, node.start + 7))) {
    act(/\[[^\]]*(?::|\b[012])[^\]]*\]$/.test(document.slice(node)) ? 'dropsOldest' : 'removes');
  } else if (node.kind === 'pair') act(overridesContent(document, node) && 'overwrites');
  else if (
    node.kind === 'assign' ||
    node.kind === 'return' ||
    (node.kind === 'call' && ADDS.test(nameOf(calleeOf(node), document.text)))
  ) {
    acts.push(...actsOfStatement(document, node));
  }
  return acts;
}

/** The text of a call from its function's name on, or of a subscript from its bracket on. */
function headOf(document: Document, node: Node): string | undefined {
  const callee = node.kind === 'call' ? calleeOf(node) : undefined;
  const isSubscript = (node.kind === 'member' || node.kind === 'slice') && document.text[node.end - 1] === ']';
  const start = callee
    ? (callee.kind === 'member' ? callee.children.at(-1)! : callee).start
    : isSubscript
      ? node.children[0]?.end
      : undefined;
  return start === undefined ? undefined : document.text.slice(start, Math.min(node.end, start + 300));
}

/** Whether a start is counted from the end of a list, as in `from = all.length - most`. */
function startsFromEnd(document: Document, node: Node, head: string): boolean {
  const name = /^\w*[[(]\s*(\w+)/.exec(head)?.[1] ?? '';
  return bindingsAt(document, name, node).some(
    ({ value }) => value && /(?:\.length|\blen\(.*\)|\.len\(\))\s*(?:-|\.saturating_sub)/.test(document.slice(value)),
  );
}

/** Whether the first message is taken out for being the system prompt, and not for being old. */
function takesOutSystem(document: Document, node: Node): boolean {
  const tests = conditionsOf(document, node).map((test) => document.slice(test));
  return tests.some((test) => /== ?["']system/.test(test)) && !tests.some((test) => /\s[<>]=?\s/.test(test));
}

function isBreakpoint(document: Document, node: Node): boolean {
  if (node.kind === 'call')
    return /^(?:CachePoint|(?:New)?(?:Beta)?CacheControlEphemeral\w*)$/.test(nameOf(calleeOf(node), document.text));
  const key = node.type.startsWith('shorthand')
    ? node
    : node.kind === 'pair' || node.kind === 'assign'
      ? targetOf(node)
      : undefined;
  if (!key || !BREAKPOINT_KEY.test(plainKey(nameOf(key, document.text)))) return false;
  // HTTP has a header of the same name.
  return !/cache-control|max-age|no-(?:store|cache)/i.test(document.slice(node).slice(0, 120));
}

/** As `{ role: 'assistant', content }` and `history.add('assistant', text)` are. */
function isBareReply(document: Document, node: Node): boolean {
  const entries = node.kind === 'call' ? argumentsOf(node) : node.kind === 'object' ? node.children : [];
  const isAdded = node.kind === 'call' && ADDS.test(nameOf(calleeOf(node), document.text));
  const role = entries.find((entry) =>
    entry.kind === 'pair' ? /^role$/i.test(nameOf(targetOf(entry), document.text)) : isAdded && entry.kind === 'string',
  );
  return !!role && /assistant\W*$/i.test(document.slice(role)) && !/reasoning|thinking/i.test(document.slice(node));
}

/** Whether a computed list goes ahead of the history, as in `[...restored, ...messages]`. */
function putsListFirst(document: Document, node: Node): boolean {
  const isSpread = (item: Node) => /[.*]/.test(document.text[item.start - 1] ?? '');
  const lists =
    node.kind === 'list'
      ? node.children.filter(isSpread)
      : node.kind === 'binary' && operatorOf(node, document.text) === '+'
        ? node.children
        : [];
  const [first = '', second = ''] = lists.map((list) => spaced(document.slice(list).slice(0, 100)));
  const isHistory = (name: string) =>
    /^(?:\w+ )?(?:messages|msgs|history|turns|items|input|transcript|conversation|known|old|existing|previous|earlier)$/.test(
      name,
    ) && !/^(?:new|extra|inject\w*|pending|added) /.test(name);
  const isFixed = /system|prefix|head/.test(first) || /^\[|^[A-Z_]+$/.test(document.slice(lists[0] ?? node));
  return isHistory(second) && !isHistory(first) && !isFixed;
}

/** Whether the tools of other programs join a list or an object, as in `{ ...own, ...mcpTools }`. */
function joinsServersTools(document: Document, node: Node): boolean {
  const isAdded =
    node.kind === 'call' && /^(?:extend|concat|assign|update)$/.test(nameOf(calleeOf(node), document.text));
  const lists = isAdded
    ? argumentsOf(node)
    : node.kind === 'list' || node.kind === 'object'
      ? node.children.filter(({ kind }) => kind !== 'pair' && kind !== 'function' && kind !== 'object')
      : [];
  return lists.some(
    (list) => !list.type.startsWith('shorthand') && /^\W*[\w.]*(?:mcp|server)\w*tools/i.test(document.slice(list)),
  );
}

/** As `MODELS[tier]` is. */
function isLookup(document: Document, node: Node): boolean {
  const index = node.children.at(-1)!;
  return (
    document.text[node.end - 1] === ']' &&
    index.kind !== 'string' &&
    index.kind !== 'slice' &&
    !/^-?\d+$/.test(document.slice(index))
  );
}

/** Whether a pair gives content to a copy of an item, as in `{ ...message, content }`. */
export function overridesContent(document: Document, pair: Node): boolean {
  if (!isContentKey(nameOf(targetOf(pair), document.text))) return false;
  const holder = pair.parent!;
  const isSpread = (entry: Node) =>
    entry.kind !== 'pair' && entry.kind !== 'function' && !entry.type.startsWith('shorthand');
  const call = holder.kind === 'arguments' ? holder.parent : enclosing(holder, 'call');
  const copies =
    call && /^(?:model_copy|copy|replace|dict|assign|_replace)$/.test(nameOf(calleeOf(call), document.text));
  const isMerged = holder.parent?.kind === 'binary' && operatorOf(holder.parent, document.text) === '|';
  return !!copies || isMerged || (holder.kind === 'object' && holder.children.some(isSpread));
}

function actsOfStatement(document: Document, statement: Node): Act[] {
  const acts: Act[] = [];
  const target = statement.kind === 'assign' ? targetOf(statement) : undefined;
  const guards = guardsOf(document, statement);
  const loop = guards.find(isLoop);
  const isConditional = !guards.every(isLoop);
  const adds =
    statement.kind === 'call' ||
    /^\s*(?:\+=|= append\()/.test(document.text.slice(target?.end, (target?.end ?? 0) + 12)) ||
    (statement.type.startsWith('yield') && !!loop) ||
    (!!loop && isRebuilt(document, statement));

  // As in `message.content = [...message.content]`.
  const isCopy =
    target &&
    /^(?:\[\.\.\.|\[\*|list\(|structuredClone\()?X[\])]?$/.test(
      document.slice(valueOf(statement) ?? statement).replace(document.slice(target), 'X'),
    );
  if (
    target?.kind === 'member' &&
    !isCopy &&
    (isContentKey(nameOf(target, document.text)) ||
      (loop && (isLookup(document, target) || isReworked(document, statement))))
  ) {
    acts.push({ operation: 'overwrites', node: statement });
  }
  const value = statement.kind === 'assign' ? valueOf(statement) : undefined;
  // As `rest = rest[2:]` does each time that it runs.
  const tails =
    target && value && guards.length > 0 ? document.slice(value).split(document.slice(target)).slice(1) : [];
  if (tails.some((tail) => /^(?:\[[1-9]:\]|\.slice\([1-9]\))/.test(tail)))
    acts.push({ operation: 'dropsOldest', node: statement });
  if (!adds) {
    const func = enclosing(statement, 'function');
    const isOneOfSeveral = statement.kind === 'return' ? !!func && returnsOf(document, func).length > 1 : true;
    if (isConditional && isOneOfSeveral) acts.push({ operation: 'chooses', node: statement });
    return acts;
  }
  const isMapEntry = /^set$/i.test(nameOf(calleeOf(statement), document.text));
  // Where a map has no order, the order in which it is filled does not matter.
  if (isMapEntry && document.outline.grammar?.unordered) return acts;
  if (isConcurrent(document, statement)) acts.push({ operation: 'races', node: statement });
  if (followsRemoval(document, statement)) acts.push({ operation: 'requeues', node: statement });
  if (!loop || !copiesItem(document, statement, loop)) {
    const isPassedOver = loop && exitsBefore(statement).some((exit) => contains(loop, exit));
    return isConditional || isPassedOver ? [...acts, { operation: 'mayAdd', node: statement }] : acts;
  }
  const exits: Node[] = [];
  visit(loop, (node) => {
    if (node.kind === 'jump' && document.slice(node).startsWith('break')) exits.push(node);
    return node === loop || !isLoop(node);
  });
  const inLoop = (test: Node) => contains(loop, test) && test !== testOf(loop);
  const isLimit = (test: Node) => inLoop(test) && /\s[<>]=?\s/.test(document.slice(test));
  const limit = exits.flatMap((exit) => conditionsOf(document, exit)).find(isLimit);
  const test = conditionsOf(document, statement).find(inLoop);
  if (limit) acts.push({ operation: 'fillsBudget', node: limit });
  else if (test) acts.push({ operation: 'filters', node: test });
  return acts;
}

/** Whether a statement replaces or cuts the text that it reads, as `m.body = m.body.replace(…)` does. */
function isReworked(document: Document, statement: Node): boolean {
  const value = document.slice(valueOf(statement) ?? statement);
  return (
    value.includes(document.slice(targetOf(statement)!)) &&
    /\b(?:sub|replace(?:All)?|slice|substring|truncate\w*)\(|\[:/.test(value)
  );
}

/** Whether a statement makes a list from itself and more, as `kept = [item, ...kept]` does. */
function isRebuilt(document: Document, statement: Node): boolean {
  const [target, value] = statement.kind === 'assign' ? [targetOf(statement), valueOf(statement)] : [];
  const isJoined = value?.kind === 'list' || (value?.kind === 'binary' && operatorOf(value, document.text) === '+');
  return isJoined && !!target && value.children.some((part) => document.slice(part) === document.slice(target));
}

/** Whether a statement in a loop passes on the loop's own item, or an item at the loop's index. */
function copiesItem(document: Document, statement: Node, loop: Node): boolean {
  const each = eachOf(loop);
  const counter = each ? (targetOf(each) ?? each) : testOf(loop);
  const names = counter ? identifiersOf(document.slice(counter)) : [];
  const isAtIndex = (node: Node | undefined) =>
    node?.kind === 'member' && isLookup(document, node) && names.includes(document.slice(node.children.at(-1)!));
  const isItem = (name: Node) =>
    (each !== undefined && names.includes(document.slice(name))) ||
    bindingsAt(document, document.slice(name), name).some(({ value }) => isAtIndex(value));
  const values = statement.kind === 'call' ? argumentsOf(statement) : [valueOf(statement) ?? statement];
  let copies = false;
  for (const value of values)
    visit(value, (node) => void (copies ||= isAtIndex(node) || (node.kind === 'name' && isItem(node))));
  return copies;
}

/** Whether a statement stands in a task that runs beside others, and adds to a list that they share. */
function isConcurrent(document: Document, statement: Node): boolean {
  const func = enclosing(statement, 'function');
  const list = statement.kind === 'call' ? receiverOf(statement) : targetOf(statement);
  if (!func || !list) return false;
  if (document.bindings(document.slice(list)).some(({ scope }) => scope === func)) return false;
  const host = func.parent?.kind === 'arguments' ? func.parent.parent! : undefined;
  const hostName = host ? nameOf(calleeOf(host), document.text) : '';
  if (/^(?:then|add_done_callback|Go|spawn)$/.test(hostName) || func.parent?.parent?.type === 'go_statement')
    return true;
  const isAsync = document.text.startsWith('async', func.start);
  if (host) return isAsync && /^(?:map|forEach|flatMap)$/.test(hostName);
  // A named task is started elsewhere in its file.
  const name = nameOf(child(func, 'name') ?? (func.parent && targetOf(func.parent)), document.text);
  const starters = 'gather|create_task|start_soon|submit|Thread|Promise\\.all(?:Settled)?|\\bgo';
  return /^\w+$/.test(name) && new RegExp(`(?:${starters})[( ][^;]{0,120}\\b${name}\\b`).test(document.text);
}

/** Whether the same function first takes items out of the list that a statement adds to. */
function followsRemoval(document: Document, statement: Node): boolean {
  const list = statement.kind === 'call' ? receiverOf(statement) : undefined;
  const func = enclosing(statement, 'function');
  if (!list || !func) return false;
  const [name, before] = [document.slice(list), document.text.slice(func.start, statement.start)];
  return ['.filter(', '.delete(', '.remove(', '.pop(', '.splice(', '.retain('].some((removal) =>
    before.includes(name + removal),
  );
}
