import { type Decoded, unescape } from '../text/escapes';
import {
  argumentsOf,
  calleeOf,
  child,
  type Grammar,
  type Import,
  type Modules,
  type Node,
  targetOf,
  valueOf,
  visit,
} from './syntax';

const modules: Modules = {
  index: 'index',
  hasSubmodules: false,
  imports(root, source) {
    const text = ({ start, end }: Node) => source.slice(start, end);
    const found: Import[] = [];
    visit(root, (node) => {
      const value = node.kind === 'assign' ? valueOf(node) : undefined;
      const callee = value?.kind === 'call' ? calleeOf(value) : undefined;
      const isLoaded = callee !== undefined && /^(?:require|import)$/.test(text(callee));
      const quoted = isLoaded ? argumentsOf(value!)[0] : child(node, 'source');
      if (quoted?.kind !== 'string') return true;
      const module = text(quoted).slice(1, -1);
      const clause = isLoaded ? targetOf(node) : node.children.find((inner) => inner !== quoted);
      if (!clause) found.push({ local: '*', module });
      else
        visit(clause, (inner) => {
          const isNamed = /specifier$|^pair_pattern$|^shorthand/.test(inner.type);
          if (!isNamed && inner.kind !== 'name') return true;
          const local = text(inner.children.at(-1) ?? inner);
          const isDefault = inner.parent?.type === 'import_clause';
          found.push({
            local,
            module,
            name: isNamed ? text(inner.children[0] ?? inner) : isDefault ? 'default' : undefined,
          });
          return false;
        });
      return false;
    });
    return found;
  },
  path(module) {
    const segments = module.replace(/\.[cm]?[jt]sx?$/, '').split('/');
    const up = module.startsWith('.') ? segments.filter((segment) => segment === '..').length : undefined;
    // An alias such as `@/lib/prompt` ends as the file's path does.
    return { up, segments: segments.filter((segment) => !/^(?:\.*|[@~#$].*)$/.test(segment)) };
  },
  mainExport(root, source) {
    for (const statement of root.children) {
      const [first] = statement.children;
      if (source.startsWith('export default', statement.start)) return first;
      if (first?.kind === 'assign' && source.startsWith('module.exports =', first.start)) return valueOf(first);
    }
    return undefined;
  },
};

function grammar(wasm: () => string): Grammar {
  return {
    wasm,
    family: 'javascript',
    modules,
    constructorName: 'constructor',
    converters: ['iterator', 'asyncIterator', 'toJSON', 'toString'],
    encoders: ['toJSON'],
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
      declare: 'required_parameter optional_parameter',
      each: 'for_in_statement',
      branch:
        'if_statement ternary_expression switch_case switch_default for_statement while_statement do_statement catch_clause',
      self: 'this super',
      class: 'class_declaration abstract_class_declaration class',
      return: 'return_statement yield_expression',
      jump: 'break_statement continue_statement',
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
