import { unescape, verbatim } from '../text/escapes';
import type { Grammar } from './syntax';

export const go: Grammar = {
  wasm: () => require.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter-go.wasm'),
  family: 'go',
  encoders: ['MarshalJSON'],
  unordered: { pattern: /\bmap\[|\bmaps\.(?:Keys|Values)\(/ },
  kinds: {
    string: 'interpreted_string_literal raw_string_literal',
    binary: 'binary_expression',
    // A composite literal is a type applied to its elements.
    call: 'call_expression composite_literal',
    arguments: 'argument_list literal_value',
    name: 'identifier field_identifier type_identifier package_identifier',
    member: 'selector_expression index_expression qualified_type',
    function: 'function_declaration method_declaration func_literal',
    assign: 'short_var_declaration assignment_statement const_spec var_spec',
    pair: 'keyed_element',
    declare: 'parameter_declaration field_declaration type_spec',
    each: 'range_clause',
    branch: 'if_statement for_statement expression_case default_case type_case',
    slice: 'slice_expression',
    return: 'return_statement',
    jump: 'break_statement continue_statement',
    block: 'source_file statement_list',
    comment: 'comment',
    wrap: 'parenthesized_expression literal_element variadic_argument',
    group: 'expression_list',
  },
  string: ({ type, start, end }, source) => [
    (type === 'raw_string_literal' ? verbatim : unescape)(source, start + 1, end - 1),
  ],
};
