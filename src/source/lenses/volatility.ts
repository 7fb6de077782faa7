import { identifiersOf } from '../align/constants';
import type { Document } from '../document';
import type { Binding } from '../languages/outline';
import { calleeOf, enclosing, type Node, nameOf, valueOf, visit } from '../languages/syntax';
import { contains, type Span } from '../text/flat';
import type { Hole } from '../text/template';

/** Why a value differs from one request to the next. A `date` does so only once a day. */
export type Volatility = 'clock' | 'date' | 'random' | 'unordered';

export const CLOCK =
  /\b(?:utcnow|now_utc|now_local)\(|\b(?:datetime|dt|arrow|pendulum|timezone|Timestamp|Date|DateTime|performance|Instant|LocalDateTime|ZonedDateTime|OffsetDateTime)\.(?:now|today)\b|\bdate\.today\(|\btime\.(?:time(?:_ns)?|monotonic|perf_counter|ctime|asctime|localtime|gmtime)\(\)|\btime\.strftime\([^,()]*\)|\btime\.(?:Now|Since)\(|\bnew Date\(\)|\bnew Date\b(?!\w|\()|(?<![\w.])(?:now|moment|dayjs|Date)\(\)|\b(?:Utc|Local|SystemTime|Instant|Zoned|Timestamp)::now\(|\bTemporal\.Now\b|\b(?:Time|DateTime)\.(?:now|Now|UtcNow)\b|\bcurrentTimeMillis\(/;
export const RANDOM =
  /\b(?:uuid_?v?[147]|randomUUID|nanoid|ulid|cuid2?|createId|token_hex|token_urlsafe|urandom|randomBytes|getRandomValues|NewGuid|thread_rng)\(|(?<![\w.])uuid\(\)|\b(?:uuid|ulid|xid|ksuid)\.(?:New\w*|Make|v[147])\(|\b(?:Uuid|Ulid)::(?:new_v[47]|now_v7|new)\(|\bMath\.random\(|\b(?:random|secrets)\.(?:random|randint|randrange|choices?|sample|shuffle|uniform|getrandbits)\(|\brand(?:\.[A-Z]\w*|::\w+)[(:]|\bSecureRandom\./;
/** In a template language, where the value comes from elsewhere, only these say for certain what it is. */
const CLOCK_PLACEHOLDER = /^\W*(?:now|current_?(?:date_?)?time(?:stamp)?)\b/i;
const RANDOM_PLACEHOLDER = /\|\s*(?:random|shuffle)\b|^\W*uuid4?\b/;
const TIME_OF_DAY = /%-?[HIMSTXRcfsr]|15:04|3:04|HH?:mm|hh?:mm|\bhour\b|timeStyle/;
const DATE_ONLY =
  /\bdate\.today\(|\.(?:date|date_naive|year|month|day|weekday|Year|Month|Day|Weekday|getFullYear|getMonth|getDate|getDay|toDateString|toLocaleDateString|toISODate|DateOnly)\b|%-?[YyBbdAaFD]|2006|YYYY|yyyy|\.(?:slice|substring|substr)\(0, ?(?:10|7|4)\)|\[:10\]|split\(['"]T['"]\)|DateTimeFormat|dateStyle/;
const SORTED =
  /\b(?:sorted|sort|sort_by\w*|sort_unstable\w*|Sorted\w*|Sort\w*|BTree\w+|len|min|max|sum|any|all)\b[(.:<]/;
/** Per language: what makes, or declares, a collection that is walked in no fixed order. */
const UNORDERED: [file: RegExp, pattern: RegExp][] = [
  [
    /\.py$/,
    /(?<![\w.])(?:frozen)?set[([]|\b(?:Frozen)?Set\[|\bos\.(?:listdir|scandir)\(|\.(?:r?glob|iterdir)\(|\bas_completed\(/,
  ],
  [/\.go$/, /\bmap\[|\bmaps\.(?:Keys|Values)\(/],
  [/\.rs$/, /\b(?:Hash|Dash|FxHash)(?:Map|Set)\b|\bread_dir\(/],
];
const MAX_DEPTH = 4;

/** The code of a span, with the text of its strings blanked. */
function codeOf(document: Document, node: Node): string {
  let code = '';
  let done = node.start;
  visit(node, (inner) => {
    if (!/^(?:string_(?:fragment|content)|\w+_string_literal_content)$/.test(inner.type)) return;
    code += document.text.slice(done, inner.start);
    done = inner.end;
  });
  return code + document.text.slice(done, node.end);
}

/** The bindings that a name may refer to at a place, nearest first. */
export function bindingsAt(document: Document, name: string, at: Span, member = false): Binding[] {
  const all = document.bindings(name).filter(({ node }) => node.kind === 'each' || !contains(node, at));
  if (member) return all.filter((one) => one.member || one.node.kind === 'function' || !one.scope);
  const visible = all.filter((one) => !one.member && (!one.scope || contains(one.scope, at)));
  const innermost = Math.max(...visible.map(({ scope }) => scope?.start ?? -1));
  const local = visible.filter(({ scope }) => (scope?.start ?? -1) === innermost);
  return [
    ...local.filter(({ node }) => node.start <= at.start).reverse(),
    ...local.filter(({ node }) => node.start > at.start),
  ];
}

/** The expressions that give a binding its value: for a function, those that it returns. */
export function resultsOf({ node, value }: Binding): Node[] {
  if (value?.kind !== 'function') return value ? [value] : [];
  const body = value.children.find(({ field }) => field === 'body');
  const results = body && !body.type.endsWith('block') ? [body] : [];
  const tail = body?.children.at(-1);
  if (node.type === 'function_item' && tail && !/(?:statement|declaration)$/.test(tail.type)) results.push(tail);
  visit(value, (inner) => {
    if (inner.kind === 'return') results.push(...inner.children);
    return inner === value || inner.kind !== 'function';
  });
  return results;
}

/** The variables and same-file functions that an expression reads, each with the place where it does. */
export function readsOf(document: Document, expression: Node): { node: Node; bindings: Binding[] }[] {
  const reads: { node: Node; bindings: Binding[] }[] = [];
  visit(expression, (node) => {
    const { parent } = node;
    if (node.kind !== 'name' || (parent?.kind === 'pair' && node.field !== 'value')) return;
    const name = document.slice(node);
    if (parent?.kind !== 'member' || parent.children[0] === node)
      reads.push({ node, bindings: bindingsAt(document, name, node) });
    else if (
      parent.parent &&
      calleeOf(parent.parent) === parent &&
      /^(?:self|this|cls|Self)$/.test(document.slice(parent.children[0]!))
    ) {
      // A field is set once for its object, which is the cure; a method runs every time.
      reads.push({ node, bindings: document.bindings(name).filter((one) => one.node.kind === 'function') });
    }
  });
  return reads;
}

function isMemoised(document: Document, { node }: Binding): boolean {
  const head = document.text.slice(
    node.parent?.type === 'decorated_definition' ? node.parent.start : node.start,
    node.start + 60,
  );
  return /cache|memo|\bonce\b|Lazy|Once|\?\?=|\|\|=/.test(head.replace(/\(.*/s, ''));
}

/** What makes an expression vary, following its variables and the functions of its file. */
export function volatilityOf(document: Document, expression: Node, depth = 0): Volatility | undefined {
  if (expression.end - expression.start > 2000) return undefined;
  const code = codeOf(document, expression);
  let found: Volatility | undefined = CLOCK.test(code) ? 'clock' : RANDOM.test(code) ? 'random' : undefined;
  if (!found && !SORTED.test(code) && walksUnordered(document, expression)) return 'unordered';
  for (const { node, bindings } of found || depth >= MAX_DEPTH ? [] : readsOf(document, expression)) {
    const [binding] = bindings;
    if (
      !binding ||
      binding.node.kind === 'each' ||
      isMemoised(document, binding) ||
      !passesThrough(document, node, expression)
    )
      continue;
    for (const result of resultsOf(binding)) {
      const inner = volatilityOf(document, result, depth + 1);
      if (inner && (!found || found === 'date') && !(inner === 'unordered' && SORTED.test(code))) found = inner;
    }
  }
  return found === 'clock'
    ? precisionOf(
        document.text.slice(expression.start, expression.end + (expression.parent?.type === 'interpolation' ? 24 : 0)),
      )
    : found;
}

function walksUnordered(document: Document, expression: Node): boolean {
  let found = isUnordered(document, expression);
  visit(expression, (node) => {
    const collection = node.kind === 'each' && valueOf(node);
    found ||= !!collection && isUnordered(document, collection);
  });
  return found;
}

/** What makes the value of a hole vary. */
export function volatilityAt(document: Document, hole: Hole): Volatility | undefined {
  if (hole.value) return volatilityOf(document, hole.value);
  const code = document.slice(hole);
  const name = typeof hole.key === 'string' ? hole.key : '';
  // Rust's placeholders take variables from their scope. Others are filled by a named argument.
  const given = document.path.endsWith('.rs')
    ? bindingsAt(document, name, hole).slice(0, 1)
    : document.bindings(name).filter(({ node }) => node.kind === 'pair');
  if (given.length === 1 && given[0]!.value) return volatilityOf(document, given[0]!.value);
  if (CLOCK.test(code) || (!document.outline.root && CLOCK_PLACEHOLDER.test(code))) return precisionOf(code);
  return RANDOM.test(code) || RANDOM_PLACEHOLDER.test(code) ? 'random' : undefined;
}

/** Whether a clock, formatted by this code, shows the time of day. */
function precisionOf(code: string): 'clock' | 'date' {
  return DATE_ONLY.test(code) && !TIME_OF_DAY.test(code) ? 'date' : 'clock';
}

/** Whether a value shows in the result. One that is tested, used as a key, or handed to unknown code may not. */
function passesThrough(document: Document, node: Node, expression: Node): boolean {
  for (let inner = node; inner !== expression && inner.parent; inner = inner.parent) {
    const outer = inner.parent;
    if (inner.field === 'condition' || /^(?:subscript|index)$/.test(inner.field ?? '')) return false;
    if (outer.kind === 'arguments') {
      const name = nameOf(calleeOf(outer.parent!), document.text);
      if (!/str|format|fmt|sprint|join|dump|json|list|repr|int|round|floor|date|time|dedent|itoa|render/i.test(name))
        return false;
    }
  }
  return true;
}

/** Whether walking over this expression's value gives its items in no fixed order. */
export function isUnordered(document: Document, expression: Node, depth = 0): boolean {
  const pattern = UNORDERED.find(([file]) => file.test(document.path))?.[1];
  if (!pattern || depth > MAX_DEPTH || expression.kind === 'string') return false;
  const code = codeOf(document, expression);
  if (SORTED.test(code)) return false;
  if (/^set(?:_comprehension)?$/.test(expression.type)) return true;
  if (
    expression.type === 'binary_operator' &&
    /^[|&^-]$/.test(document.text.slice(expression.children[0]!.end, expression.children[1]!.start).trim())
  ) {
    return expression.children.some(
      (side) => document.slice(side).endsWith('.keys()') || isUnordered(document, side, depth + 1),
    );
  }
  const isWalked = depth > 0 || expression.parent?.kind === 'each';
  if (
    pattern.test(code) &&
    (isWalked || document.path.endsWith('.py')) &&
    !/\bin (?:frozen)?set\(/.test(code.replace(/\bfor .*? in /g, ''))
  )
    return true;
  // Only the collection itself, or a view of it: an item taken from it has no order to lose.
  const subject =
    /^&?(?:mut )?(?:(?:[\w"', \\]+\.join|list|tuple)\()*([\w.]+?)(?:\.(?:(?:iter|into_iter|keys|values|items|drain)\(\)|(?:union|difference|intersection)\()[^]*)?\)*$/.exec(
      code,
    );
  if (!subject || !(isWalked || subject[0] !== subject[1] || document.path.endsWith('.py'))) return false;
  const name = subject[1]!.split('.').at(-1)!;
  return bindingsAt(document, name, expression, subject[1]!.includes('.'))
    .slice(0, subject[1]!.includes('.') ? 4 : 1)
    .some(
      (binding) => holdsUnordered(document, binding, pattern, depth) && !isSortedLater(document, name, binding.node),
    );
}

function holdsUnordered(document: Document, { node, value }: Binding, pattern: RegExp, depth: number): boolean {
  if (node.kind === 'each' || node.kind === 'function') return false;
  const type = node.children.find(({ field }) => field === 'type');
  if (!type) return value !== undefined && isUnordered(document, value, depth + 1);
  const declared = document.slice(type);
  if (/^(?:\[\]|&?(?:mut )?(?:\[|Vec<)|(?:list|List|dict|Dict|Sequence|Mapping)\[|struct\b)/.test(declared))
    return false;
  const aliases = identifiersOf(declared).flatMap((name) =>
    document.bindings(name).filter((one) => one.node.type === 'type_spec'),
  );
  return (
    pattern.test(declared) ||
    (depth < MAX_DEPTH && aliases.some((alias) => holdsUnordered(document, alias, pattern, depth + 1)))
  );
}

/** Whether the function around a node sorts a variable, or anything if none is named. */
export function isSortedLater(document: Document, name: string, node: Node): boolean {
  const rest = document.text.slice(node.end, (enclosing(node, 'function') ?? node).end);
  return rest.split('\n').some((line) => /\b(?:sort|Sort)/.test(line) && line.includes(name));
}
