import type { Node } from '../languages/syntax';
import type { Decoded } from './escapes';
import { Flat, isSpace, type TextSpan } from './flat';

/** Parts that are written together or not at all share a branch. Branch 0 is always written. */
export type Branch = 0 | symbol;

interface Branched {
  branch: Branch;
  /** The branches around its own, which are written whenever that is. */
  within?: Branch[];
}

/** Flat text with no whitespace at either end, and the source offset of each character. */
export interface LiteralPart extends Branched, Decoded {
  kind: 'text';
}

export interface Space extends Branched {
  kind: 'space';
  newline: boolean;
}

/** Where a value goes. The span is its expression or its placeholder. */
export interface Hole extends Branched, TextSpan {
  kind: 'hole';
  /** The code that fills it, where the same expression gives that. */
  value?: Node;
  /** Set for a placeholder: the variable that it names, or its place among the arguments. */
  key?: string | number;
}

export type Part = LiteralPart | Space | Hole;

/** Text that the source writes: literal fragments with holes. */
export interface Template extends TextSpan {
  parts: Part[];
  /** What other code calls it: its variable, key or function. */
  names: string[];
  /** Its syntax, in a parsed language. For a builder, that of the first piece. */
  node?: Node;
  /** It is the whole of its file. */
  whole?: boolean;
  /** The conditions of a template language, such as `{% if x %}`. */
  conditions: TextSpan[];
  /** Short pieces of its text, to look for it by. They are cut on first use. */
  probes?: Probe[];
}

export interface Probe {
  text: string;
  /** The hash of the text's start. */
  gram: number;
  bits: number;
  /** The template does not always write this piece. */
  optional: boolean;
}

export function newBranch(): Branch {
  return Symbol();
}

/** Collects the parts of a template, in order. */
export class TemplateDraft {
  readonly conditions: TextSpan[] = [];
  private readonly parts: Part[] = [];
  private readonly open: Branch[] = [0];
  private pending: Decoded = { text: '', offsets: [] };

  add(decoded: Decoded, from = 0, to = decoded.text.length): void {
    this.pending.text += decoded.text.slice(from, to);
    for (let i = from; i < to; i++) this.pending.offsets.push(decoded.offsets[i]!);
  }

  hole(hole: Omit<Hole, 'kind' | keyof Branched>): void {
    this.cut();
    this.parts.push({ kind: 'hole', ...this.branched(), ...hole });
  }

  /** Starts text that may be left out or repeated. */
  enter(branch = newBranch()): void {
    this.cut();
    this.open.push(branch);
  }

  leave(): void {
    this.cut();
    if (this.open.length > 1) this.open.pop();
  }

  /** Ends the current literal, since something unknown may stand between it and the next. */
  cut(): void {
    const { text: raw, offsets } = this.pending;
    if (!raw) return;
    this.pending = { text: '', offsets: [] };
    const flat = new Flat(raw);
    const { text } = flat;
    const branched = this.branched();
    const start = isSpace(text.charCodeAt(0)) ? 1 : 0;
    const end = text.length > start && isSpace(text.charCodeAt(text.length - 1)) ? text.length - 1 : text.length;
    if (start > 0) this.parts.push({ kind: 'space', ...branched, newline: text[0] === '\n' });
    if (end > start) {
      const kept =
        text.length === raw.length
          ? offsets.slice(start, end)
          : Array.from({ length: end - start }, (_, i) => offsets[flat.toOriginal(start + i)]!);
      this.parts.push({ kind: 'text', ...branched, text: text.slice(start, end), offsets: kept });
    }
    if (end < text.length) this.parts.push({ kind: 'space', ...branched, newline: text[end] === '\n' });
  }

  finish(rest: Omit<Template, 'parts' | 'conditions'>): Template {
    this.cut();
    return { parts: this.parts, conditions: this.conditions, ...rest };
  }

  private branched(): Branched {
    return { branch: this.open.at(-1)!, within: this.open.length > 2 ? this.open.slice(1, -1) : undefined };
  }
}

export function literalsOf(parts: readonly Part[]): LiteralPart[] {
  return parts.filter((part) => part.kind === 'text');
}

export function holesOf(parts: readonly Part[]): Hole[] {
  return parts.filter((part) => part.kind === 'hole');
}

/** The text without its values. */
export function textOf(parts: readonly Part[]): string {
  return parts
    .map((part) => (part.kind === 'text' ? part.text : part.kind === 'hole' ? '' : part.newline ? '\n' : ' '))
    .join('');
}
