import type { Decoded } from '../text/escapes';
import { type Arguments, addText } from '../text/placeholders';
import type { TemplateDraft } from '../text/template';
import { argumentsOf, calleeOf, type Grammar, type Node, nameOf, operatorOf, targetOf, valueOf } from './syntax';

/** Methods and functions that give back their text, but for whitespace. */
const PLAIN_METHOD =
  /^(?:[lr]?strip|trim(?:_?(?:[sS]tart|[eE]nd|Left|Right))?|to_?[sS]tring|to_owned|into|as_str|clone|filter|flat|replace(?:All)?)$/;
const PLAIN_FUNCTION =
  /^(?:dedent|cleandoc|outdent|stripIndents?|oneLine|indoc|Doc|Trim(?:Space|Left|Right)?|from|raw|_|Some|Ok)$/;
const FORMAT_METHOD = /^(?:format|format_map|(?:safe_)?substitute)$/;
const FORMAT_FUNCTION = /^(?:Sprintf|Docf|sprintf|format|format_args|formatdoc)$/;

/** An expression seen as text: these nodes in order, perhaps formatted or joined. */
export interface Recipe {
  pieces: Node[];
  format?: Arguments;
  /** Set for a list; empty where its separator is not in sight. */
  separator?: Node[];
}

/** Turns the expressions of one file into parts of templates. */
export class Composer {
  /** A recipe asks whether its subject is text, so without this a chain such as `a % b % c` takes exponential time. */
  private readonly texts = new Map<Node, boolean>();

  constructor(
    private readonly grammar: Grammar,
    readonly source: string,
  ) {}

  /** The text of a string without values. */
  constant(node: Node | undefined): Decoded | undefined {
    const pieces = node?.kind === 'string' ? this.grammar.string(node, this.source) : [];
    return pieces.length === 1 && 'text' in pieces[0]! ? pieces[0] : undefined;
  }

  /** Whether an expression has literal text of its own. */
  isText(node: Node): boolean {
    if (node.kind === 'string') return true;
    if (!this.texts.has(node))
      this.texts.set(node, this.recipe(node)?.pieces.some((piece) => this.isText(piece)) ?? false);
    return this.texts.get(node)!;
  }

  recipe(node: Node): Recipe | undefined {
    if (node.kind === 'adjacent') return { pieces: node.children };
    if (node.kind === 'binary') return this.binary(node);
    const items = this.items(node);
    if (items) return items.every((item) => this.mayBeText(item)) ? { pieces: items, separator: [] } : undefined;
    return node.kind === 'call' ? this.call(node) : undefined;
  }

  /** Adds an expression to a draft. Each node that becomes a hole, or fills one, is passed to `rest`. */
  add(draft: TemplateDraft, node: Node, rest: (node: Node) => void, format?: Arguments): void {
    if (node.kind === 'string') {
      for (const piece of this.grammar.string(node, this.source)) {
        if ('text' in piece) addText(draft, piece, format);
        else this.add(draft, piece, rest);
      }
      return;
    }
    const recipe = this.recipe(node);
    if (recipe && (recipe.pieces.length > 1 || this.isText(node))) this.follow(draft, recipe, rest, format);
    else {
      draft.hole({ start: node.start, end: node.end, value: node });
      rest(node);
    }
  }

  follow(draft: TemplateDraft, recipe: Recipe, rest: (node: Node) => void, format?: Arguments): void {
    const separator = this.constant(recipe.separator?.[0]);
    recipe.pieces.forEach((piece, i) => {
      if (i > 0 && separator) draft.add(separator);
      else if (i > 0 && recipe.separator) draft.cut();
      this.add(draft, piece, rest, recipe.format ?? format);
    });
    if (recipe.format) [...recipe.format.positional, ...recipe.format.named.values()].forEach(rest);
  }

  /** A format string with its arguments. */
  formatted(subject: Node | undefined, args: Node[], style: Arguments['style']): Recipe | undefined {
    if (!subject || !this.isText(subject)) return undefined;
    const format: Arguments = { style, positional: [], named: new Map(), used: 0 };
    for (const arg of args.flatMap((arg) => (arg.kind === 'object' ? arg.children : [arg]))) {
      const value = (arg.kind === 'pair' || arg.kind === 'assign') && valueOf(arg);
      if (value) format.named.set(nameOf(targetOf(arg), this.source), value);
      else format.positional.push(arg);
    }
    return { pieces: [subject], format };
  }

  /** The list and the separator of `list.join(s)`, `s.join(list)` or `Join(list, s)`. */
  joined(call: Node): { list: Node; separator: Node[] } | undefined {
    const callee = calleeOf(call);
    const receiver = callee?.children[0];
    if (!receiver || !/^[jJ]oin$/.test(nameOf(callee, this.source))) return undefined;
    const [first, ...more] = argumentsOf(call);
    if (receiver.kind === 'string') return first && { list: first, separator: [receiver] };
    if (nameOf(receiver, this.source) === 'strings') return first && { list: first, separator: more };
    return more.length === 0 && first?.kind === 'string' ? { list: receiver, separator: [first] } : undefined;
  }

  mayBeText(node: Node): boolean {
    if (node.kind === 'call') return calleeOf(node)?.field === 'function';
    return ['string', 'adjacent', 'binary', 'name', 'member', 'branch'].includes(node.kind ?? '');
  }

  private items(node: Node): Node[] | undefined {
    if (node.kind === 'list') return node.children;
    return node.kind === 'call' && this.source.startsWith('[]string', node.start) ? argumentsOf(node) : undefined;
  }

  private binary(node: Node): Recipe | undefined {
    const [left, right] = node.children;
    const operator = operatorOf(node, this.source);
    if (!left || !right) return undefined;
    if (operator === '%') return this.formatted(left, right.kind === 'list' ? right.children : [right], 'percent');
    if (operator !== '+') return undefined;
    // A long chain is as deep as it is long, so it is unrolled in a loop.
    const pieces = [right];
    let head = left;
    for (; head.kind === 'binary' && operatorOf(head, this.source) === '+'; head = head.children[0]!) {
      pieces.push(head.children[1]!);
    }
    return { pieces: [head, ...pieces.reverse()] };
  }

  private call(node: Node): Recipe | undefined {
    const callee = calleeOf(node);
    const name = nameOf(callee, this.source);
    const args = argumentsOf(node);
    const receiver = callee?.kind === 'member' ? callee.children[0] : undefined;
    const joined = this.joined(node);
    if (joined) return this.joinedList(joined.list, joined.separator);
    if (args[0]?.field === 'arguments' && args[0].kind === 'string') return { pieces: args };
    if (receiver && PLAIN_METHOD.test(name)) return { pieces: [receiver] };
    if (name === 'concat') return { pieces: receiver ? [receiver, ...args] : args };
    if (receiver && FORMAT_METHOD.test(name) && this.isText(receiver)) return this.formatted(receiver, args, 'braces');
    if (FORMAT_FUNCTION.test(name)) {
      return this.formatted(args[0], args.slice(1), receiver || name.endsWith('f') ? 'percent' : 'braces');
    }
    return PLAIN_FUNCTION.test(name) && args[0] ? { pieces: [args[0]] } : undefined;
  }

  private joinedList(list: Node, separator: Node[]): Recipe | undefined {
    const inner = this.recipe(list);
    if (inner?.separator) return { ...inner, separator };
    // Looks through `[...].filter(Boolean)`.
    return list.kind === 'call' && inner?.pieces.length === 1
      ? this.joinedList(inner.pieces[0]!, separator)
      : undefined;
  }
}
