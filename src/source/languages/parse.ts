/** Runs tree-sitter, and copies its tree out of WebAssembly memory. */

import type { Language, Parser, TreeCursor } from '@vscode/tree-sitter-wasm';
import type { TextSpan } from '../text/flat';
import type { Grammar, Kind, Node } from './syntax';

interface Syntax {
  root: Node;
  comments: TextSpan[];
}

interface Loaded {
  newParser(): Parser;
  language: Language;
  /** By node type id. */
  kinds: (Kind | undefined)[];
}

/** Trees are walked by recursion. */
const MAX_DEPTH = 1000;
/** Recovery from a long run of syntax errors can take minutes. */
const MAX_PARSE_MS = 5000;
const MIN_REPORTS = 200;

// These hold loaded code, and nothing of any source. WebAssembly cannot be unloaded, so a process loads it only once.
let runtime: Promise<typeof import('@vscode/tree-sitter-wasm')> | undefined;
const loaded = new Map<Grammar, Promise<Loaded>>();

async function start() {
  const library = await import('@vscode/tree-sitter-wasm');
  await library.Parser.init({ locateFile: () => require.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter.wasm') });
  return library;
}

async function load(grammar: Grammar): Promise<Loaded> {
  const library = await (runtime ??= start());
  const language = await library.Language.load(grammar.wasm());
  const byType = new Map(
    Object.entries(grammar.kinds).flatMap(([kind, types]) => types.split(' ').map((type) => [type, kind as Kind])),
  );
  return {
    newParser: () => new library.Parser().setLanguage(language),
    language,
    kinds: language.types.map((type) => byType.get(type)),
  };
}

export async function parse(grammar: Grammar, source: string): Promise<Syntax> {
  if (!loaded.has(grammar)) loaded.set(grammar, load(grammar));
  const tools = await loaded.get(grammar)!;
  const deadline = performance.now() + MAX_PARSE_MS;
  // The parser reports every 100 operations, and needs a few for each character. Some syntax errors make it loop.
  let reportsLeft = MIN_REPORTS + source.length / 4;
  const progressCallback = () => reportsLeft-- < 0 || performance.now() > deadline;
  const parser = tools.newParser();
  const tree = parser.parse(grammar.prepare?.(source) ?? source, null, { progressCallback });
  parser.delete();
  if (!tree) throw new RangeError('The code takes too long to parse.');
  const cursor = tree.walk();
  try {
    return copy(cursor, tools);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** Copies the named nodes, leaving out comments and wrappers. */
function copy(cursor: TreeCursor, { language, kinds }: Loaded): Syntax {
  const comments: TextSpan[] = [];
  const read = (depth: number, parent?: Node): Node => {
    if (depth > MAX_DEPTH) throw new RangeError('The code nests too deeply.');
    const id = cursor.nodeTypeId;
    const node: Node = {
      type: language.types[id] ?? 'ERROR',
      kind: kinds[id],
      field: cursor.currentFieldName ?? undefined,
      start: cursor.startIndex,
      end: cursor.endIndex,
      parent,
      children: [],
    };
    if (node.kind !== 'name' && cursor.gotoFirstChild()) {
      do {
        if (!cursor.nodeIsNamed) continue;
        const child = read(depth + 1, node);
        (child.kind === 'comment' ? comments : node.children).push(child);
      } while (cursor.gotoNextSibling());
      cursor.gotoParent();
    }
    const inner = node.kind === 'wrap' || (node.kind === 'group' && node.children.length === 1);
    return inner && node.children[0] ? Object.assign(node.children[0], { field: node.field, parent }) : node;
  };
  return { root: read(0), comments };
}
