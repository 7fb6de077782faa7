import { basename } from 'node:path';
import type { Document, CodePlace } from '../document';
import { contains, type TextSpan } from '../text/flat';
import { identifiersOf } from '../text/names';
import { type Branch, type Hole, newBranch, type Part, type Template } from '../text/template';

/** A template and its file. */
export interface Located {
  document: Document;
  template: Template;
}

/** Where a part of an expansion comes from. */
export interface PartOrigin extends Located {
  /** The part as its own template has it. */
  part: Part;
}

/** A template with the constants that it uses written out. */
export interface Expansion {
  parts: Part[];
  origins: PartOrigin[];
  /** The holes that constants have replaced, each with the first and last part that stands for it. */
  replaced: (PartOrigin & { part: Hole; first: number; last: number })[];
}

const MAX_DEPTH = 3;
const MAX_PARTS = 600;

/** Finds what a hole stands for among some files, going by names and checked against the prompt. */
export class Constants {
  private readonly byName = new Map<string, Located[]>();
  private readonly byFileName: [string, Located][] = [];

  constructor(
    documents: Document[],
    private readonly isInPrompt: (template: Template) => boolean,
  ) {
    for (const document of documents) {
      for (const template of document.outline.templates) {
        const names = document.language.family === 'data' ? template.names.slice(0, 1) : template.names;
        for (const name of names) this.name(name, { document, template });
        if (template.whole) this.byFileName.push([basename(document.path), { document, template }]);
      }
    }
    for (const [fileName, located] of this.byFileName) {
      for (const document of documents) for (const name of loadersOf(document, fileName)) this.name(name, located);
    }
  }

  expand(located: Located): Expansion {
    const expansion: Expansion = { parts: [], origins: [], replaced: [] };
    const add = ({ document, template }: Located, around: Branch[], outer: Template[]) => {
      for (const part of template.parts) {
        const origin = { document, template, part };
        const first = expansion.parts.length;
        if (part.kind === 'hole' && outer.length < MAX_DEPTH && first < MAX_PARTS) {
          for (const inner of this.resolve(part, document, [...outer, template])) {
            add(inner, [...around, ...(part.within ?? []), part.branch, newBranch()], [...outer, template]);
          }
          const last = expansion.parts.length - 1;
          if (last >= first) expansion.replaced.push({ ...origin, part, first, last });
        }
        if (expansion.parts.length > first) continue;
        const [branch, within] = [part.branch || around.at(-1)!, [...around, ...(part.within ?? [])]];
        expansion.parts.push(around.length > 0 ? { ...part, branch, within } : part);
        expansion.origins.push(origin);
      }
    };
    add(located, [], []);
    return expansion;
  }

  private name(name: string, located: Located): void {
    if (!this.byName.get(name)?.push(located)) this.byName.set(name, [located]);
  }

  private resolve(hole: Hole, document: Document, outer: Template[]): Located[] {
    const code = document.slice(hole.value ?? hole).slice(0, 200);
    const fits = (found: Located) => !outer.includes(found.template) && this.isInPrompt(found.template);
    const { value } = hole;
    if (value?.kind === 'branch' || value?.kind === 'binary') {
      // The arms of a conditional expression, but not the strings inside those.
      const inside = document.outline.templates.filter((template) => contains(value, template));
      const arms = inside.filter(
        (template) => !inside.some((other) => other !== template && contains(other, template)),
      );
      const written = arms.map((template) => ({ document, template })).filter(fits);
      if (written.length > 0) return written;
    }
    const loaded = this.byFileName.filter(([name, found]) => code.includes(name) && fits(found));
    if (loaded.length > 0) return [loaded[0]![1]];
    return identifiersOf(code)
      .flatMap((name) => {
        if (!this.byName.has(name)) return [];
        const isMember = hole.key !== undefined || new RegExp(`[."':]${name.replaceAll('$', '\\$')}`).test(code);
        const found =
          this.byName.get(name)?.filter((one) => fits(one) && isVisible(one, name, { document, ...hole }, isMember)) ??
          [];
        const here = found.filter((one) => one.document === document);
        // Of several with one name, the nearest above is the one in scope.
        return (
          here.findLast(({ template }) => template.start < hole.start) ?? here[0] ?? (found.length === 1 ? found : [])
        );
      })
      .slice(0, 2);
  }
}

/** A local variable is not seen from outside its function, and a key only through its object. */
function isVisible({ document, template }: Located, name: string, from: CodePlace, isMember: boolean): boolean {
  const bindings = document.bindings(name).filter(({ node }) => contains(node, template) || node === template.node);
  const inScope = (scope?: TextSpan) => !scope || (from.document === document && contains(scope, from));
  return bindings.length === 0 || bindings.some(({ member, scope }) => (member ? isMember : inScope(scope)));
}

/** The variables of a document that hold a file: those whose statement, or the directive above it, names the file. */
export function loadersOf(document: Document, fileName: string): string[] {
  const names: string[] = [];
  if (document.language.family !== 'code') return names;
  for (let at = document.text.indexOf(fileName); at >= 0; at = document.text.indexOf(fileName, at + 1)) {
    const line = document.lineAt(at);
    const text = document.slice(document.line(line));
    const statement = text.includes('go:embed') ? document.slice(document.line(line + 1)) : text;
    const name = /(?:import|var)\s+(\w+)|(\w+)\s*(?::[^=]*)?=/.exec(statement);
    if (name) names.push(name[1] ?? name[2]!);
  }
  return names;
}
