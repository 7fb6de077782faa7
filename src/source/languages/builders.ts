import type { Composer, Recipe } from './compose';
import { argumentsOf, calleeOf, enclosing, type Node, nameOf, operatorOf, targetOf, valueOf, visit } from './syntax';

const APPEND_METHOD = /^(?:push|append|extend|push_str|write|WriteString|Write|add_line)$/;
const WRITE_FUNCTION = /^(?:Fprintf|Fprint|Fprintln|write|writeln|writedoc|WriteString)$/;

/** A statement that starts or extends some text. */
export interface BuilderStep {
  node: Node;
  recipe: Recipe;
  /** It replaces what was there. */
  starts?: boolean;
  endsLine?: boolean;
}

/** A variable that a function fills piece by piece. */
export interface Builder {
  name: string;
  steps: BuilderStep[];
  /** What the pieces are joined with, if they are kept in a list. */
  separator?: Node;
}

/** Finds text that is built with `+=`, pushes and writes. */
export function buildersOf(root: Node, composer: Composer): Builder[] {
  const { source } = composer;
  const open = new Map<string, Builder>();
  const builders: Builder[] = [];
  const keyOf = (target: Node) =>
    `${enclosing(target, 'function')?.start} ${source.slice(target.start, target.end).replace(/^[&*](?:mut )?/, '')}`;

  visit(root, (node) => {
    if (node.kind !== 'assign' && node.kind !== 'call') return true;
    const joined = node.kind === 'call' && composer.joined(node);
    const list = joined && joined.list.end - joined.list.start < 80 && open.get(keyOf(joined.list));
    if (list) list.separator = joined.separator[0];

    const found = node.kind === 'assign' ? assignment(node, composer) : write(node, composer);
    if (!found || found.target.end - found.target.start > 80) return true;
    const key = keyOf(found.target);
    let builder = open.get(key);
    if (!builder || found.step.starts) {
      builder = { name: nameOf(found.target, source), steps: [] };
      open.set(key, builder);
      builders.push(builder);
    }
    builder.steps.push(found.step);
    return true;
  });

  return builders.filter(({ steps }) => {
    const added = steps.filter((step) => !step.starts).flatMap((step) => step.recipe.pieces);
    return added.length > 0 && added.every((piece) => composer.mayBeText(piece) || composer.isText(piece));
  });
}

type BuilderMatch = { target: Node; step: BuilderStep } | undefined;

function assignment(node: Node, composer: Composer): BuilderMatch {
  const { source } = composer;
  const [target, value] = [targetOf(node), valueOf(node)];
  if (!target || !value) return undefined;
  if (operatorOf(node, source) === '+=') return { target, step: { node, recipe: { pieces: [value] } } };
  // `text = text + more` and `list = append(list, more)`.
  const appends = value.kind === 'call' && nameOf(calleeOf(value), source) === 'append';
  const [first, ...more] = appends
    ? argumentsOf(value)
    : value.kind === 'binary'
      ? (composer.recipe(value)?.pieces ?? [])
      : [];
  if (first && source.slice(first.start, first.end) === source.slice(target.start, target.end)) {
    return { target, step: { node, recipe: { pieces: more, separator: appends ? [] : undefined } } };
  }
  // An empty list or a new buffer starts a builder, but adds nothing to it.
  const empty = /^(?:new )?(?:String::|Vec::|make\(|list\(|\[\]|(?:io\.)?StringIO|&?strings\.|&?bytes\.)/;
  const isEmpty = !composer.isText(value) && empty.test(source.slice(value.start, value.start + 20));
  return { target, step: { node, recipe: { pieces: isEmpty ? [] : [value] }, starts: true } };
}

function write(node: Node, composer: Composer): BuilderMatch {
  const callee = calleeOf(node);
  const name = nameOf(callee, composer.source);
  const args = argumentsOf(node);
  const receiver = callee?.kind === 'member' ? callee.children[0] : undefined;
  const isFunction = !receiver || /^(?:fmt|io)$/.test(nameOf(receiver, composer.source));
  if (!isFunction) {
    return APPEND_METHOD.test(name)
      ? { target: receiver, step: { node, recipe: { pieces: args, separator: [] } } }
      : undefined;
  }
  const [target, ...values] = args;
  if (!target || !WRITE_FUNCTION.test(name)) return undefined;
  const style = name === 'Fprintf' ? 'percent' : name.startsWith('write') ? 'braces' : undefined;
  const recipe = (style && composer.formatted(values[0], values.slice(1), style)) ?? { pieces: values };
  return { target, step: { node, recipe, endsLine: name.endsWith('ln') } };
}
