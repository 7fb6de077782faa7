import { type Decoded, unescape, verbatim } from '../text/escapes';
import { child, type Grammar, type Import, type Modules, type Node, visit } from './syntax';

const modules: Modules = {
  index: '__init__',
  hasSubmodules: true,
  imports(root, source) {
    const text = ({ start, end }: Node) => source.slice(start, end);
    const found: Import[] = [];
    visit(root, (node) => {
      if (!node.type.startsWith('import_')) return node.type !== 'expression_statement';
      const from = child(node, 'module_name');
      for (const item of node.children.filter((inner) => inner !== from)) {
        const alias = child(item, 'alias');
        const name = text(alias ? item.children[0]! : item);
        const local = alias ? text(alias) : name.split('.')[0]!;
        found.push(from ? { local, module: text(from), name } : { local, module: alias ? name : local });
      }
      return false;
    });
    return found;
  },
  path(module) {
    const dots = /^\.*/.exec(module)![0].length;
    return { up: dots > 0 ? dots - 1 : undefined, segments: module.split('.').filter(Boolean) };
  },
};

export const python: Grammar = {
  wasm: () => require.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter-python.wasm'),
  family: 'python',
  modules,
  constructorName: '__init__',
  converters: ['__iter__', '__aiter__', '__getitem__', '__call__', '__str__'],
  unordered: {
    pattern:
      /(?<![\w.])(?:frozen)?set[([]|\b(?:Frozen)?Set\[|\bos\.(?:listdir|scandir)\(|\.(?:r?glob|iterdir|intersection|union|(?:symmetric_)?difference)\(/,
    types: ['set', 'set_comprehension'],
  },
  kinds: {
    string: 'string',
    adjacent: 'concatenated_string',
    binary: 'binary_operator boolean_operator',
    call: 'call',
    arguments: 'argument_list',
    list: 'list tuple',
    object: 'dictionary',
    name: 'identifier',
    member: 'attribute subscript',
    function: 'function_definition lambda',
    assign: 'assignment augmented_assignment named_expression as_pattern',
    pair: 'pair keyword_argument',
    declare: 'parameters lambda_parameters typed_parameter default_parameter typed_default_parameter',
    each: 'for_statement for_in_clause',
    branch: 'if_statement elif_clause conditional_expression while_statement case_clause except_clause',
    slice: 'slice',
    class: 'class_definition',
    comprehension: 'list_comprehension dictionary_comprehension set_comprehension generator_expression',
    return: 'return_statement yield',
    jump: 'break_statement continue_statement',
    block: 'module block',
    comment: 'comment line_continuation',
    wrap: 'parenthesized_expression await list_splat list_splat_pattern dictionary_splat_pattern',
  },
  string(node, source) {
    const [opening, closing] = [node.children[0], node.children.at(-1)];
    if (!opening || !closing) return [];
    const raw = /r/i.test(source.slice(opening.start, opening.end));
    const text = (start: number, end: number) =>
      raw ? verbatim(source, start, end) : unescape(source, start, end, { keepsUnknown: true });
    const pieces: (Decoded | Node)[] = [];
    let done = opening.end;
    for (const inner of node.children) {
      const value = inner.type === 'interpolation' && inner.children[0];
      if (!value) continue;
      // `{name=}` prints its own source before the value.
      const echoed = /^\s*=/.test(source.slice(value.end, inner.end));
      pieces.push(text(done, inner.start));
      if (echoed) pieces.push(verbatim(source, value.start, source.indexOf('=', value.end) + 1));
      pieces.push(value);
      done = inner.end;
    }
    return [...pieces, text(done, closing.start)];
  },
};
