import { append } from '../common/maps';
import { Derivable } from './derivable';
import { type Role, roleOf } from './files/roles';
import { type Language, languageOf, outlineOf } from './languages';
import type { Binding, Outline } from './languages/outline';
import { lastAtMost, type TextSpan } from './text/flat';
import type { SourceRange } from './types';

/** One version of a source file, parsed. */
export class Document extends Derivable {
  readonly role: Role;
  private readonly lineStarts = [0];

  static async of(path: string, file: string, text: string, isUnsaved = false): Promise<Document> {
    const language = languageOf(path);
    return new Document(path, file, text, language, await outlineOf(language, text), isUnsaved);
  }

  private constructor(
    readonly path: string,
    readonly file: string,
    readonly text: string,
    readonly language: Language,
    readonly outline: Outline,
    readonly isUnsaved: boolean,
  ) {
    super();
    this.role = roleOf(file);
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.lineStarts.push(at + 1);
  }

  lineAt(offset: number): number {
    return lastAtMost(this.lineStarts, offset) + 1;
  }

  /** A line without its line break. */
  line(line: number): TextSpan {
    const start = this.lineStarts[line - 1] ?? this.text.length;
    const end = (this.lineStarts[line] ?? this.text.length + 1) - 1;
    return { start, end: end > start && this.text[end - 1] === '\r' ? end - 1 : end };
  }

  slice({ start, end }: TextSpan): string {
    return this.text.slice(start, end);
  }

  range({ start, end }: TextSpan): SourceRange {
    const [line, endLine] = [this.lineAt(start), this.lineAt(end)];
    const [column, endColumn] = [start - this.line(line).start, end - this.line(endLine).start];
    return { path: this.path, file: this.file, line, column, endLine, endColumn };
  }

  /** The line that holds an offset, trimmed, and cut around the offset if it is long. */
  preview(offset: number): string {
    const { start, end } = this.line(this.lineAt(offset));
    const from = offset - start > 160 ? offset - 60 : start;
    return this.text.slice(from, Math.min(end, from + 240)).trim();
  }

  bindings(name: string): Binding[] {
    return this.derived(bindingsByName).get(name) ?? [];
  }
}

function bindingsByName({ outline }: Document): Map<string, Binding[]> {
  const byName = new Map<string, Binding[]>();
  for (const binding of outline.bindings ?? []) append(byName, binding.name, binding);
  return byName;
}

/** A span of a document. */
export interface CodePlace extends TextSpan {
  document: Document;
}
