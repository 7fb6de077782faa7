import { type Decoded, unescape, verbatim } from '../text/escapes';
import type { Grammar, Node } from './syntax';

export const python: Grammar = {
  wasm: () => require.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter-python.wasm'),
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
    assign: 'assignment augmented_assignment named_expression',
    pair: 'pair keyword_argument',
    declare: 'parameters typed_parameter default_parameter typed_default_parameter',
    each: 'for_statement for_in_clause',
    branch: 'if_statement conditional_expression while_statement case_clause except_clause',
    return: 'return_statement',
    block: 'module block',
    comment: 'comment line_continuation',
    wrap: 'parenthesized_expression await list_splat',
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
