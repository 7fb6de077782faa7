import { type Node as JsonNode, parseTree } from 'jsonc-parser';
import { type Decoded, mapOnto, unescape } from '../text/escapes';
import type { TextSpan } from '../text/flat';
import { addText } from '../text/placeholders';
import { TemplateDraft, type Template } from '../text/template';
import type { Outline } from './outline';

/** A string, or a list of strings that the program may join. Its names are the keys that lead to it, innermost first. */
function templateOf(strings: Decoded[], span: TextSpan, names: string[]): Template {
  const draft = new TemplateDraft();
  for (const decoded of strings) {
    addText(draft, decoded);
    draft.cut();
  }
  return draft.finish({ ...span, names });
}

export function outlineJson(source: string): Outline {
  const templates: Template[] = [];
  const read = (node: JsonNode, names: string[]) => {
    const children = node.children ?? [];
    const strings = node.type === 'array' ? children : [node];
    if (strings.length > 0 && strings.every(({ type }) => type === 'string')) {
      const decoded = strings.map(({ offset, length }) => unescape(source, offset + 1, offset + length - 1));
      templates.push(templateOf(decoded, { start: node.offset, end: node.offset + node.length }, names));
    } else if (node.type === 'property') {
      if (children[1]) read(children[1], [String(children[0]!.value), ...names]);
    } else for (const inner of children) read(inner, names);
  };
  const root = parseTree(source, undefined, { allowTrailingComma: true });
  if (root) read(root, []);
  return { templates };
}

/** Undefined if the text is not YAML, as when it is a template for YAML. */
export async function outlineYaml(source: string): Promise<Outline | undefined> {
  const yaml = await import('yaml');
  const documents = yaml.parseAllDocuments(source, { uniqueKeys: false, prettyErrors: false });
  if (documents.some(({ errors }) => errors.length > 0)) return undefined;

  const decode = (node: unknown): Decoded | undefined => {
    if (!yaml.isScalar(node) || typeof node.value !== 'string' || !node.range) return undefined;
    const [start, end] = node.range;
    if (node.type === 'QUOTE_DOUBLE') return unescape(source, start + 1, end - 1, { skipsIndent: true });
    return mapOnto(node.value, source, node.type?.startsWith('BLOCK') ? source.indexOf('\n', start) : start);
  };
  const templates: Template[] = [];
  const read = (node: unknown, names: string[]) => {
    if (yaml.isMap(node)) {
      for (const { key, value } of node.items) read(value, [String(key), ...names]);
    } else if (yaml.isNode(node) && node.range) {
      const items = yaml.isSeq(node) ? node.items : [node];
      const strings = items.flatMap((item) => decode(item) ?? []);
      const end = node.range[0] + source.slice(node.range[0], node.range[1]).trimEnd().length;
      if (strings.length === items.length) templates.push(templateOf(strings, { start: node.range[0], end }, names));
      else if (yaml.isSeq(node)) for (const item of items) read(item, names);
    }
  };
  for (const { contents } of documents) read(contents, []);
  return { templates };
}
