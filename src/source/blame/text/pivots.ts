import { Constants, type Expansion } from '../../align/constants';
import { Haystack, type Presence } from '../../align/haystack';
import type { Document } from '../../document';
import { holesOf, literalsOf, type Part, type Template } from '../../text/template';
import { type Candidate, SEED } from './candidate';
import type { TextChange } from './change';
import { atHole } from './holes';
import { inLiteral } from './literals';

/** The evidence below which a candidate is not worth ranking. */
const MIN_BITS = 4;
/** Only a generated template has more parts. */
const MAX_PIVOTS = 3000;

/** Aligns every template of a growing list of files with both requests, at the divergence. */
export class Aligner {
  readonly documents = new Set<Document>();
  private readonly samples = new Map<Template, Presence>();
  private readonly best = new Map<Part, Candidate>();
  private readonly near: Haystack;

  constructor(private readonly change: TextChange) {
    this.near = new Haystack(
      [change.after, change.before]
        .map(({ haystack, at }) => haystack.text.slice(Math.max(0, at - 200), at + 200))
        .join('\0'),
    );
  }

  /** The candidates of these files and of all earlier ones. */
  async add(documents: Document[]): Promise<Candidate[]> {
    const { best } = this;
    const added = [...new Set(documents)].filter((document) => !this.documents.has(document));
    for (const document of added) this.documents.add(document);
    const constants = new Constants([...this.documents], (template) => this.isInPrompt(template));
    // Text of the prompt in a new file may fill a hole of an earlier file.
    const mayFill = added.some((document) => constants.hasTextIn(document));
    if (mayFill) best.clear();
    for (const document of mayFill ? this.documents : added) {
      for (const template of document.outline.templates) {
        if (!mayExplain(template, this.sample(template), this.near)) continue;
        for (const candidate of pivots(await constants.expand({ document, template }), this.change)) {
          if (candidate.bits > (best.get(candidate.part)?.bits ?? MIN_BITS)) best.set(candidate.part, candidate);
        }
      }
    }
    return [...best.values()];
  }

  private sample(template: Template): Presence {
    if (!this.samples.has(template)) {
      const [after, before] = [this.change.after, this.change.before].map(({ haystack }) => haystack.sample(template));
      this.samples.set(template, after!.found >= before!.found ? after! : before!);
    }
    return this.samples.get(template)!;
  }

  private isInPrompt(template: Template): boolean {
    if (isStrayWord(template)) return false;
    const { found, absent } = this.sample(template);
    return found + absent > 0 ? found > absent / 2 : isLabelIn(template, this.near);
  }
}

/** Code is full of single words such as `'string'`, and any long prompt has some of them. */
function isStrayWord({ parts: [first, ...others], node }: Template): boolean {
  const isWord = others.length === 0 && first?.kind === 'text' && /^[a-z_]+$/.test(first.text);
  return isWord && node !== undefined && node.parent?.kind !== 'assign';
}

/** For a template too short to be sampled, such as `Tab {id}: {url}`. */
function isLabelIn({ parts }: Template, near: Haystack): boolean {
  const texts = literalsOf(parts).map(({ text }) => text);
  return (
    holesOf(parts).length > 0 && texts.some((text) => /\p{L}{2}/u.test(text)) && texts.every((text) => near.holds(text))
  );
}

/** A quick test that spares most templates the walk: much of it is there, or some of it is close by. */
function mayExplain(template: Template, { found, absent }: Presence, near: Haystack): boolean {
  const { parts } = template;
  // A long template is sampled thinly, so any find is enough.
  if (found * 3 >= absent || (found > 0 && (found + absent > 2800 || near.sample(template).found > 0))) return true;
  return parts.some((part, k) => {
    if (part.kind !== 'text' || part.text.length < 5 || parts.length === 1) return false;
    return (
      (k > 0 && near.holds(part.text.slice(0, SEED))) || (k + 1 < parts.length && near.holds(part.text.slice(-SEED)))
    );
  });
}

function* pivots(expansion: Expansion, change: TextChange): Generator<Candidate> {
  const { parts, origins, replaced } = expansion;
  for (const [k, part] of parts.slice(0, MAX_PIVOTS).entries()) {
    if (part.kind === 'hole') yield* atHole(parts, origins[k]!, part, k, k, change);
    if (part.kind !== 'text') continue;
    yield* inLiteral(parts, origins[k]!, k, change, 'after');
    yield* inLiteral(parts, origins[k]!, k, change, 'before');
  }
  for (const { first, last, ...origin } of replaced) yield* atHole(parts, origin, origin.part, first, last, change);
}
