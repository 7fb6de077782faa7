import { lazily } from '../../common/lazily';
import { type Branch, TemplateDraft, newBranch, type Template } from '../text/template';
import { bindingsOf } from './bindings';
import { type Builder, buildersOf } from './builders';
import { Composer } from './compose';
import type { Outline } from './outline';
import { parse } from './parse';
import { enclosing, functionName, type Grammar, guardOf, type Node, nameOf, targetOf, visit } from './syntax';

/** Reads a file in a parsed language. */
export async function outlineCode(grammar: Grammar, source: string): Promise<Outline> {
  const { root, comments } = await parse(grammar, source);
  const templates = lazily(() => templatesOf(root, new Composer(grammar, source)));
  return {
    grammar,
    root,
    comments,
    // A trace reads many files, and needs the templates of none.
    get templates() {
      return templates();
    },
    bindings: bindingsOf(root, source),
  };
}

function templatesOf(root: Node, composer: Composer): Template[] {
  const { source } = composer;
  const templates: Template[] = [];
  const builders = buildersOf(root, composer);
  const inBuilder = new Set(builders.flatMap(({ steps }) => steps.map((step) => step.node)));

  const search = (from: Node) =>
    visit(from, (node) => {
      if (inBuilder.has(node) || node.type.startsWith('import_')) return false;
      if (node.kind === 'string' && node.field === 'key') return false;
      if (!startsTemplate(node, composer)) return true;
      const draft = new TemplateDraft();
      composer.add(draft, node, search);
      templates.push(draft.finish({ start: node.start, end: node.end, node, names: namesOf(node, source) }));
      return false;
    });

  search(root);
  for (const builder of builders) templates.push(build(builder, composer, search));
  return templates.filter(({ parts }) => parts.length > 0).sort((a, b) => a.start - b.start);
}

function startsTemplate(node: Node, composer: Composer): boolean {
  if (node.kind === 'string') return true;
  const recipe = composer.recipe(node);
  if (!recipe) return false;
  // A list that is not joined on the spot is text only if it reads like lines. A pair is a role and its message.
  if (recipe.separator?.length === 0) {
    const isProse = ({ start, end }: Node) => /[ \u2e80-\uffff]/.test(composer.source.slice(start, end));
    const isLines = recipe.pieces.some((piece) => composer.isText(piece) && isProse(piece));
    return isLines && !(node.type === 'tuple' && node.children.length === 2);
  }
  // With no text in sight, the operands may still be constants.
  return (
    composer.isText(node) || (recipe.pieces.length > 1 && recipe.pieces.every((piece) => composer.mayBeText(piece)))
  );
}

function build({ name, steps, separator }: Builder, composer: Composer, search: (node: Node) => void): Template {
  const { source } = composer;
  const draft = new TemplateDraft();
  const between = composer.constant(separator);
  const first = steps[0]!.node;
  const base = steps[0]!.starts ? guardOf(first, source) : undefined;
  const branches = new Map<Node | undefined, Branch>([[base, 0]]);
  let empty = true;
  for (const { node, recipe, endsLine } of steps) {
    if (recipe.pieces.length === 0 && !endsLine) continue;
    const guards: (Node | undefined)[] = [guardOf(node, source)];
    while (guards[0] && guards[0] !== base) guards.unshift(guardOf(guards[0].parent!, source));
    for (const guard of guards) {
      if (!branches.has(guard)) branches.set(guard, newBranch());
      draft.enter(branches.get(guard));
    }
    if (between && !empty) draft.add(between);
    const list = separator && recipe.pieces.length === 1 ? composer.recipe(recipe.pieces[0]!) : undefined;
    const items = list?.separator?.length === 0 ? list : recipe;
    composer.follow(draft, separator && items.separator ? { ...items, separator: [separator] } : items, search);
    if (endsLine) draft.add({ text: '\n', offsets: [node.end] });
    guards.forEach(() => draft.leave());
    empty = false;
  }
  const scope = enclosing(first, 'function');
  const start = (steps.find((step) => step.recipe.pieces.length > 0)?.node ?? first).start;
  const names = scope ? [name, functionName(scope, source)] : [name];
  return draft.finish({ start, end: steps.at(-1)!.node.end, node: first, names: names.filter(Boolean) });
}

/** The variable or key that holds an expression, or the function that returns it. */
function namesOf(node: Node, source: string): string[] {
  for (let inner = node, outer = node.parent; outer; inner = outer, outer = outer.parent) {
    if (outer.kind === 'assign' || outer.kind === 'pair') return [nameOf(targetOf(outer), source)].filter(Boolean);
    const isResult = outer.kind === 'block' && inner === outer.children.at(-1) && !inner.type.endsWith('statement');
    if (outer.kind === 'return' || (outer.kind === 'function' && inner.field === 'body')) {
      const scope = outer.kind === 'function' ? outer : enclosing(outer, 'function');
      const name = scope && functionName(scope, source);
      if (name) return [name];
    } else if (outer.kind === 'block' && !isResult && inner.kind !== 'return') break;
  }
  return [];
}
