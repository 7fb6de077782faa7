import { type Decoded, unescape } from '../text/escapes';
import type { Grammar, Node } from './syntax';

function grammar(wasm: () => string): Grammar {
  return {
    wasm,
    kinds: {
      string: 'string template_string',
      binary: 'binary_expression',
      call: 'call_expression new_expression',
      arguments: 'arguments',
      list: 'array',
      object: 'object',
      name: 'identifier property_identifier private_property_identifier shorthand_property_identifier shorthand_property_identifier_pattern',
      member: 'member_expression subscript_expression',
      function:
        'function_declaration function_expression arrow_function method_definition generator_function generator_function_declaration',
      assign: 'variable_declarator assignment_expression augmented_assignment_expression public_field_definition',
      pair: 'pair',
      declare: 'required_parameter optional_parameter import_specifier',
      each: 'for_in_statement',
      branch: 'if_statement ternary_expression switch_case switch_default for_statement while_statement catch_clause',
      return: 'return_statement',
      block: 'program statement_block class_body',
      comment: 'comment',
      wrap: 'parenthesized_expression as_expression satisfies_expression non_null_expression await_expression spread_element',
    },
    string(node, source) {
      const pieces: (Decoded | Node)[] = [];
      let done = node.start + 1;
      for (const inner of node.children) {
        if (inner.type !== 'template_substitution') continue;
        pieces.push(unescape(source, done, inner.start), inner.children[0] ?? inner);
        done = inner.end;
      }
      return [...pieces, unescape(source, done, node.end - 1)];
    },
  };
}

export const typescript = grammar(() => require.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter-typescript.wasm'));

/** Also reads JavaScript, with or without JSX. */
export const tsx = grammar(() => require.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter-tsx.wasm'));
