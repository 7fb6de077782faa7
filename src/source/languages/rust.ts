import { unescape, verbatim } from '../text/escapes';
import type { Grammar } from './syntax';

/** Strings, characters and comments come first, so that their brackets are passed over. */
const TOKEN = /\br(#*)"[^]*?(?:"\1|$)|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\.)'|\/\/.*|\b(\w+)!\s*[([{]|::|[()[\]{}:]/g;
const CALL_MACRO = /^(?:format|format_args|formatdoc|indoc|concat|write|writeln|writedoc|include_str|json)$/;
/** A string in a test may have a line with only a brace, so the module ends where the file or another item begins. */
const TESTS =
  /^( *)#\[cfg\((?:all\()?test\b.*\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod \w+ \{\r?\n[^]*?\n\1\}(?:\s*(?![^])|(?=\s*\n(?:\}|\1#\[|\1\/\/|\1(?:pub|fn|impl|mod|use|const|static|struct|enum|trait|type|async)\b)))/gm;

/**
 * The grammar leaves a macro's arguments as loose tokens. This respells the macros that build text as calls, `vec!` as
 * an array, and the objects of `json!` as arrays of assignments.
 */
function macrosAsCalls(source: string): string {
  const open: { closer?: string; json: boolean }[] = [];
  return source.replace(TOKEN, (token, _hashes, macro: string | undefined) => {
    const json = open.at(-1)?.json ?? false;
    if (macro === 'vec' || (macro && CALL_MACRO.test(macro))) {
      open.push({ closer: macro === 'vec' ? ']' : ')', json: macro === 'json' || (macro === 'vec' && json) });
      return macro === 'vec' ? '['.padStart(token.length) : `${macro.padEnd(token.length - 1)}(`;
    }
    if (macro || token === '(' || token === '[' || token === '{') {
      const object = json && token === '{';
      open.push({ closer: object ? ']' : undefined, json: object || (json && token === '[') });
      return object ? '[' : token;
    }
    if (token === ')' || token === ']' || token === '}') return open.pop()?.closer ?? token;
    return json && token === ':' ? '=' : token;
  });
}

/** Rust keeps its tests, which quote prompts, in the file that they test. */
function withoutTests(source: string): string {
  return source.replace(TESTS, (tests, _indent, at: number) =>
    at + tests.length < source.length ? tests.replace(/./g, ' ') : '',
  );
}

export const rust: Grammar = {
  wasm: () => require.resolve('@vscode/tree-sitter-wasm/wasm/tree-sitter-rust.wasm'),
  family: 'rust',
  encoders: ['serialize'],
  blocksHaveValues: true,
  placeholdersReadScope: true,
  unordered: { pattern: /\b(?:Hash|Dash|FxHash)(?:Map|Set)\b|\bread_dir\(/ },
  kinds: {
    string: 'string_literal raw_string_literal',
    binary: 'binary_expression',
    call: 'call_expression struct_expression',
    arguments: 'arguments field_initializer_list',
    list: 'array_expression',
    name: 'identifier field_identifier type_identifier crate super',
    member: 'field_expression index_expression scoped_identifier',
    function: 'function_item closure_expression',
    assign: 'let_declaration let_condition const_item static_item assignment_expression compound_assignment_expr',
    pair: 'field_initializer',
    declare: 'parameter closure_parameters field_declaration',
    each: 'for_expression',
    branch: 'if_expression match_arm while_expression loop_expression',
    slice: 'range_expression',
    self: 'self',
    class: 'impl_item',
    return: 'return_expression',
    jump: 'break_expression continue_expression',
    block: 'source_file block declaration_list',
    comment: 'line_comment block_comment',
    wrap: 'parenthesized_expression try_expression await_expression',
    group: 'reference_expression shorthand_field_initializer',
  },
  withoutTests,
  prepare: (source) => macrosAsCalls(withoutTests(source)),
  string({ type, start, end }, source) {
    const [from, to] = [source.indexOf('"', start) + 1, source.lastIndexOf('"', end - 1)];
    return [
      type === 'raw_string_literal' ? verbatim(source, from, to) : unescape(source, from, to, { skipsIndent: true }),
    ];
  },
};
