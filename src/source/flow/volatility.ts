/** Values that differ from one request to the next: clocks, random ids, and the order of unordered collections. */

import type { Document } from '../document';
import {
  argumentsOf,
  calleeOf,
  child,
  enclosing,
  functionName,
  guardOf,
  type Node,
  nameOf,
  operatorOf,
  targetOf,
} from '../languages/syntax';
import { decoratorsOf, isCalled } from './scopes';
import { type TraceStep, wayOf } from './step';

export const CLOCK =
  /\b(?:utcnow|now_utc|now_local)\(|\b(?:datetime|dt|arrow|pendulum|timezone|Timestamp|Date|DateTime|performance|Instant|LocalDateTime|ZonedDateTime|OffsetDateTime)\.(?:now|today)\b|\bdate\.today\(|\btime\.(?:time(?:_ns)?|monotonic|perf_counter|ctime|asctime|localtime|gmtime)\(\)|\btime\.strftime\([^,()]*\)|\btime\.(?:Now|Since)\(|\bnew Date\(\)|\bnew Date\b(?!\w|\()|(?<![\w.])(?:now|moment|dayjs|Date)\(\)|\b(?:Utc|Local|SystemTime|Instant|Zoned|Timestamp)::now\(|\bTemporal\.Now\b|\b(?:Time|DateTime)\.(?:now|Now|UtcNow)\b|\bcurrentTimeMillis\(/;
export const RANDOM =
  /\b(?:uuid_?v?[147]|randomUUID|nanoid|ulid|cuid2?|createId|token_hex|token_urlsafe|urandom|randomBytes|getRandomValues|NewGuid|thread_rng)\(|(?<![\w.])uuid\(\)|\b(?:uuid|ulid|xid|ksuid)\.(?:New\w*|Make|v[147])\(|\b(?:Uuid|Ulid)::(?:new_v[47]|now_v7|new)\(|\bMath\.random\(|\b(?:random|secrets)\.(?:random|randint|randrange|choices?|sample|shuffle|uniform|getrandbits)\(|\brand(?:\.[A-Z]\w*|::\w+)[(:]|\bSecureRandom\./;

const REMEMBERS = /^(?:(?:use)?memo|memoi[sz]e\w*|once(?:Value)?|lazy|lazily|get_or_init)$/i;

/** Whether a node itself reads a clock or makes a random value. */
export function volatilityOf(document: Document, node: Node): 'clock' | 'random' | undefined {
  const callee = node.kind === 'call' ? calleeOf(node) : node.kind === 'member' && !isCalled(node) ? node : undefined;
  if (!callee || callee.end - callee.start > 60 || document.slice(callee).includes('(')) return undefined;
  // A function that is only named, as a default factory is, will be called.
  const given = node.kind === 'call' ? argumentsOf(node).map(() => 'x') : [];
  const code = `${document.text.slice(node.start, callee.end)}(${given.join()})`;
  return CLOCK.test(code) ? 'clock' : RANDOM.test(code) ? 'random' : undefined;
}

/** Whether a value is kept once it is made, so that every request of a conversation gets the same one. */
export function isKept(source: TraceStep): boolean {
  for (const { document, node } of wayOf(source)) {
    if (decoratorsOf(node).some((one) => /^[\w.]*(?:cache|memoi[sz]e)/.test(document.slice(one)))) return true;
    const wrapper = node.kind === 'function' && node.parent?.kind === 'arguments' ? node.parent.parent! : node;
    if (wrapper.kind === 'call' && REMEMBERS.test(nameOf(calleeOf(wrapper), document.text))) return true;
    if (node.kind !== 'assign') continue;
    if (/^(?:\?\?|\|\|)=$/.test(operatorOf(node, document.text))) return true;
    const func = enclosing(node, 'function');
    if (!func && enclosing(node, 'class')) return true;
    const isField = targetOf(node)?.kind === 'member';
    const isOnce =
      func &&
      (functionName(func, document.text) === document.outline.grammar?.constructorName || guardOf(node, document.text));
    if (isField && isOnce) return true;
  }
  return false;
}

const SORTS = /^(?:sorted|sort\w*|toSorted|Sort\w*|Strings|Slice(?:Stable)?|min|max|sum)$/;
const LISTS = /^(?:list|tuple|join|extend|iter|into_iter|keys|values|items|drain|Keys|Values|Collect|enumerate)$/;

/** An unordered collection, and the step at which its order becomes the order of a list or a text. */
export interface Disorder {
  collection: TraceStep;
  walk: TraceStep | undefined;
}

/** The unordered collections of a trace that nothing sorts on their way. */
export function disordersIn(steps: TraceStep[]): Disorder[] {
  const isSort = ({ document, node }: TraceStep) =>
    node.kind === 'call' && SORTS.test(nameOf(calleeOf(node), document.text));
  // A sort in place is a step beside the variable that it sorts.
  const sorted = new Set(
    steps.filter((step) => isSort(step) && step.node.parent?.type === 'expression_statement').map(({ to }) => to),
  );
  return steps.filter(isUnordered).flatMap((collection) => {
    let walk: TraceStep | undefined;
    let previous = collection;
    // A map that is put into a list or an object is one item there. A loop over the items does not walk the map.
    let wrappers = 0;
    for (const step of wayOf(collection)) {
      const { document, node } = step;
      if (sorted.has(step) || isSort(step)) return [];
      const name = node.kind === 'call' ? nameOf(calleeOf(node), document.text) : '';
      const isOneItem = (node.kind === 'member' && document.text[node.end - 1] === ']') || /^get$/i.test(name);
      if (!walk && step !== collection && isOneItem && wrappers-- === 0) return [];
      const isStored =
        node.kind === 'list' || name === 'append' || (node.kind === 'pair' && step.to?.keys.length === 0);
      if (!walk && isStored && !isSpread(previous)) wrappers++;
      previous = step;
      if (wrappers > 0) continue;
      if (node.kind === 'each' || isStored || (step !== collection && LISTS.test(name))) walk ??= step;
    }
    if (wrappers > 0) return [];
    const { document, node } = collection;
    const listsFiles = node.kind === 'call' && /dir|glob|Keys|Values/.test(nameOf(calleeOf(node), document.text));
    return { collection, walk: walk ?? (listsFiles ? collection : undefined) };
  });
}

function isSpread({ document, node }: TraceStep): boolean {
  return document.text[node.start - 1] === '*';
}

function isUnordered({ document, node }: TraceStep): boolean {
  const unordered = document.outline.grammar?.unordered;
  if (!unordered) return false;
  if (unordered.types?.includes(node.type)) return true;
  // In Python, an operator on the keys of a dict gives a set.
  if (node.type === 'binary_operator' && /^(?:[&|-]|)$/.test(operatorOf(node, document.text)))
    return node.children.some((operand) => document.slice(operand).endsWith('.keys()'));
  if (node.kind === 'call') {
    const callee = calleeOf(node);
    const name =
      callee?.kind === 'member' && callee.end - callee.start > 40
        ? `.${nameOf(callee, document.text)}`
        : document.slice(callee ?? node);
    const made =
      name === 'make' ? document.slice(argumentsOf(node)[0] ?? node).slice(0, 4) : `${name.replace(/^.*\)/s, '')}(`;
    return !made.startsWith('[]') && unordered.pattern.test(made);
  }
  const type = node.kind === 'declare' || node.kind === 'assign' ? child(node, 'type') : undefined;
  if (!type) return false;
  const aliases = document.bindings(document.slice(type)).flatMap(({ node }) => child(node, 'type') ?? []);
  // A list of maps keeps its order.
  return [type, ...aliases].some(
    (one) =>
      !/^(?:\[\]|&?(?:mut )?(?:\[|Vec<)|(?:list|List|dict|Dict|Sequence|Mapping)\[|struct\b)/.test(
        document.slice(one),
      ) && unordered.pattern.test(document.slice(one)),
  );
}
