/** Follows a text forwards from its literal, to the code that puts the text into the history or looks for it there. */

import type { CodePlace, Document } from '../document';
import { filesWith } from '../files/search';
import { overridesContent } from '../flow/operations';
import { type Program, wordPattern } from '../flow/program';
import { classOf, isCalled, memberNamedBy, mentionsOf } from '../flow/scopes';
import {
  calleeOf,
  child,
  enclosing,
  functionName,
  type Node,
  nameOf,
  nodeAt,
  receiverOf,
  targetOf,
  visit,
} from '../languages/syntax';
import { contains } from '../text/flat';
import { spaced } from '../text/names';
import { ownerOf } from './purpose';

/** A function that has the text. */
export interface Carrier {
  document: Document;
  func: Node;
  /** The expressions that hold the text, or a test for it. */
  holders: Node[];
  /** The first statement that adds the text to a list of messages. */
  addition?: Node;
  /** False where the addition is only the last use of the text in a function that takes the history. */
  isSure?: boolean;
  /** Set where the function only asks whether a message has the text. */
  isTest: boolean;
}

const HISTORY = /\b(?:messages|msgs|history|conversation|transcript|contents|turns|items|input|parts)$/;
/** As in `message.content` or `last_msg["content"]`. */
const CONTENT = /(?:message|msg)\W{1,2}content\W{0,2}$/i;
const ADDS = /^(?:push\w*|append|extend|insert|unshift|splice|toSpliced|concat|with|add\w*)$/i;
const TESTS = /^(?:starts_?with|ends_?with|includes|contains|has_?prefix|index_?of|find|test|match|search)$/i;
const [MAX_HOPS, MAX_FILES, MAX_CARRIERS, MAX_TOOLS] = [3, 5, 24, 2];

/** The strings that give these tools their names. */
export async function toolNamesIn(program: Program, tools: string[]): Promise<CodePlace[]> {
  const places: CodePlace[] = [];
  for (const tool of tools.slice(0, MAX_TOOLS)) {
    // The string is the value of `name`, or of a constant that is spelled as the tool is.
    const key = `(?:name\\W?(?:: str)?|${tool.replace(/\W|_/g, '_?')}\\w*)`;
    const naming = wordPattern(tool, `${key}\\s*[:=]\\s*["']`, '["\']', 'i');
    const entries = filesWith(program.snapshot, tool).filter(
      (one) => program.includes(one) && naming.test(program.code(one)),
    );
    for (const entry of entries.slice(0, MAX_TOOLS)) {
      const document = await program.snapshot.document(entry);
      const match = document && naming.exec(document.text);
      if (match)
        places.push({ document, start: match.index + match[0].length - 2, end: match.index + match[0].length - 1 });
    }
  }
  return places;
}

export async function carriersOf(program: Program, texts: CodePlace[]): Promise<Carrier[]> {
  const carriers = new Map<Node, Carrier>();
  const followed = new Set<string>();
  let uses = texts.flatMap(({ document, ...span }) =>
    document.outline.root ? { document, node: nodeAt(document.outline.root, span), isTest: false } : [],
  );
  for (let hop = 0; hop <= MAX_HOPS; hop++) {
    const next: typeof uses = [];
    for (const use of uses) {
      const { document, node } = use;
      const func = ownerOf(document, node);
      const isTest = use.isTest || isTested(document, node);
      const holder = enclosing(node, 'assign');
      let name = holder ? nameOf(targetOf(holder), document.text) : '';
      // A class that declares its `name` is known by the class's own name.
      if (name === 'name' && classOf(node)) name = nameOf(child(classOf(node)!, 'name'), document.text);
      if (func) {
        if (carriers.size >= MAX_CARRIERS) break;
        const carrier = carriers.get(func) ?? { document, func, holders: [], isTest };
        carriers.set(func, carrier);
        carrier.isTest &&= isTest;
        carrier.holders.push(...holdersIn(document, func, node));
        if (!isTest && !carrier.isSure) {
          const addition = carrier.holders.map((one) => additionOf(document, one)).find(Boolean);
          carrier.isSure = addition !== undefined;
          carrier.addition = addition ?? (passesHistory(document, func) ? carrier.holders.at(-1) : undefined);
        }
        const isReturned = carrier.holders.some((one) => isResult(func, one));
        name = isReturned && !carrier.addition ? functionName(func, document.text) : '';
      }
      if (!name || hop === MAX_HOPS || followed.has(name)) continue;
      followed.add(name);
      for (const entry of program.mentioning(document, name, wordPattern(name)).slice(0, MAX_FILES)) {
        const other = await program.snapshot.document(entry);
        for (const mention of other ? mentionsOf(other, name) : [])
          if (targetOf(mention.parent!) !== mention || isCalled(mention))
            next.push({ document: other!, node: mention, isTest });
      }
    }
    uses = next;
  }
  return [...carriers.values()];
}

/** Whether a function's declared types say that it takes messages and gives messages. */
function passesHistory(document: Document, func: Node): boolean {
  const parts = [child(func, 'parameters'), child(func, 'return_type', 'result')];
  return parts.every((part) => part && /Message\w*(?:\[\]|[>\]])|\[\]\S*Message/.test(document.slice(part)));
}

function isTested(document: Document, node: Node): boolean {
  const call = enclosing(node, 'call');
  if (call && TESTS.test(nameOf(calleeOf(call), document.text)) && !contains(calleeOf(call)!, node)) return true;
  return node.parent?.type === 'comparison_operator';
}

function isResult(func: Node, node: Node): boolean {
  const last = func.children.at(-1)!;
  const tail = last.kind === 'block' ? last.children.at(-1) : last;
  return (
    enclosing(node, 'return') !== undefined || (!!tail && contains(tail, node) && !tail.type.endsWith('statement'))
  );
}

/** A use, and the later uses of each variable that takes its value. */
function holdersIn(document: Document, func: Node, first: Node): Node[] {
  const holders = new Set([first]);
  for (const holder of holders) {
    let statement = holder;
    while (statement !== func && statement.kind !== 'assign' && !isAdding(document, statement))
      statement = statement.parent!;
    const variable = statement.kind === 'call' ? receiverOf(statement) : targetOf(statement);
    // What comes back from another program, such as a model's reply, is not the text that went there.
    const isReply =
      /\bawait\b/.test(document.text.slice(statement.start, holder.start)) && enclosing(holder, 'arguments');
    if (statement === func || isReply || variable?.kind !== 'name' || additionOf(document, holder)) continue;
    for (const mention of mentionsOf(document, document.slice(variable)))
      if (mention.start >= statement.end && contains(func, mention) && !memberNamedBy(document, mention))
        holders.add(mention);
  }
  return [...holders];
}

function isAdding(document: Document, node: Node): boolean {
  return node.kind === 'call' && ADDS.test(nameOf(calleeOf(node), document.text));
}

/** The expression in which a value joins a list of messages. */
function additionOf(document: Document, value: Node): Node | undefined {
  const isHistory = (list: Node | undefined) => {
    let found = false;
    if (list && !contains(list, value))
      visit(list, (node) => {
        found ||= node.kind === 'name' && HISTORY.test(spaced(document.slice(node)));
        return node.kind !== 'string' && node.kind !== 'arguments';
      });
    return found;
  };
  const isList = (one: Node) => (one.kind === 'name' || one.kind === 'member' || one.kind === 'call') && isHistory(one);
  for (let node = value.parent; node && node.kind !== 'block'; node = node.parent) {
    const joins = isAdding(document, node)
      ? isHistory(receiverOf(node) ?? node.children[1]?.children[0])
      : node.kind === 'assign'
        ? targetOf(node)?.kind === 'member' && isHistory(targetOf(node)!.children[0])
        : (node.kind === 'list' || node.kind === 'binary') && node.children.some(isList);
    const grown = isAdding(document, node) ? receiverOf(node) : node.kind === 'assign' ? targetOf(node) : undefined;
    if (grown && CONTENT.test(document.slice(grown))) return node;
    if (joins || (node.kind === 'pair' && overridesContent(document, node))) return node;
  }
  return undefined;
}
