import { basename } from 'node:path';
import { append } from '../../common/maps';
import type { Document, CodePlace } from '../document';
import type { TraceStep } from '../flow/step';
import { TextFlow, templateAt } from '../flow/texts';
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
/** How many texts may stand for one hole, as the arms of a condition do. */
const MAX_TEXTS = 4;
/** How much of a string is read for the name of a file or a key. */
const MAX_NAMING = 200;

type Fits = (located: Located) => boolean;

/** Replaces a hole with the text of its value, if one of these files defines that text and the prompt has it. */
export class Constants {
  private readonly flow: TextFlow;
  private readonly byName = new Map<string, Located[]>();
  private readonly wholeFiles: Located[] = [];
  private readonly inPrompt = new Set<Template>();

  constructor(documents: Document[], isInPrompt: (template: Template) => boolean) {
    this.flow = new TextFlow(documents);
    for (const document of documents) {
      for (const template of document.outline.templates.filter(isInPrompt)) {
        this.inPrompt.add(template);
        const names = template.whole
          ? documents.flatMap((loader) => loadersOf(loader, basename(document.path)))
          : template.names.slice(0, document.language.family === 'data' ? 1 : undefined);
        for (const name of names) append(this.byName, name, { document, template });
        if (template.whole) this.wholeFiles.push({ document, template });
      }
    }
  }

  /** Whether the prompt has some text of a file. */
  hasTextIn({ outline }: Document): boolean {
    return outline.templates.some((template) => this.inPrompt.has(template));
  }

  async expand(located: Located): Promise<Expansion> {
    const expansion: Expansion = { parts: [], origins: [], replaced: [] };
    const add = async ({ document, template }: Located, around: Branch[], outer: Template[]) => {
      const open = [...outer, template];
      const fits = (found: Located) => !open.includes(found.template) && this.inPrompt.has(found.template);
      for (const part of template.parts) {
        const origin = { document, template, part };
        const first = expansion.parts.length;
        if (part.kind === 'hole' && outer.length < MAX_DEPTH && first < MAX_PARTS) {
          for (const inner of await this.textsIn(document, part, fits)) {
            await add(inner, [...around, ...(part.within ?? []), part.branch, newBranch()], open);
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
    await add(located, [], []);
    return expansion;
  }

  private async textsIn(document: Document, hole: Hole, fits: Fits): Promise<Located[]> {
    if (this.inPrompt.size === 0) return [];
    if (!hole.value) return this.namedIn(document.slice(hole), { document, ...hole }, fits).slice(0, MAX_TEXTS);
    const textsAt = (step: TraceStep): Located[] => {
      const { document, node, keys } = step;
      const template = step.loose ? undefined : templateAt(step);
      if (template && fits({ document, template })) return [{ document, template }];
      if (node.kind !== 'name' && node.kind !== 'string') return [];
      // Only a name leads into a prompt file or a data file, or through a module that is not among these files.
      const code = document.slice(node).slice(0, MAX_NAMING);
      const isImported = node.kind === 'name' && document.bindings(code).length === 0;
      const mayBeNamed = (one: Located) => !one.template.node || (isImported && one.document !== document);
      return this.namedIn([code, ...keys].join(' '), { document, ...node }, (one) => mayBeNamed(one) && fits(one));
    };
    const steps = await this.flow.stepsTo(document, [hole.value], (step) => textsAt(step).length > 0);
    const byTemplate = new Map(steps.flatMap(textsAt).map((one) => [one.template, one]));
    return [...byTemplate.values()].slice(0, MAX_TEXTS);
  }

  /** The texts that some code names: a file by its name, or else constants and keys. */
  private namedIn(code: string, { document, start }: CodePlace, fits: Fits): Located[] {
    const file = this.wholeFiles.find((one) => code.includes(basename(one.document.path)) && fits(one));
    if (file) return [file];
    return identifiersOf(code).flatMap((name) => {
      const found = this.byName.get(name)?.filter(fits) ?? [];
      const here = found.filter((one) => one.document === document);
      return here.findLast(({ template }) => template.start < start) ?? here[0] ?? (found.length === 1 ? found : []);
    });
  }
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
