import type { Document, CodePlace } from '../document';
import { isDecoy } from '../files/roles';
import type { FileSnapshot } from '../files/snapshot';
import { contains, type TextSpan } from '../text/flat';
import type { Acceptance, Warning } from '../types';
import { extentOf, varyingAbove } from './boundary';
import { acceptanceAt, completionOf, directivesOf, reasonFor } from './directives';
import { volatileValuesIn } from './volatile-values';

/** A file with more warnings is generated, and a longer list would not help. */
const MAX_WARNINGS = 200;

/** What in a file will break a cache, in source order. */
export async function warningsOf(document: Document, snapshot: FileSnapshot): Promise<Warning[]> {
  const directives = directivesOf(document);
  const boundaries = directives.filter(({ kind }) => kind === 'boundary');
  const isBelow = (span: TextSpan) =>
    boundaries.some((one) => one.start < span.start && contains(extentOf(document, one), span));
  const volatile = isDecoy(document.role) ? [] : await volatileValuesIn(document, snapshot);
  const varying = await Promise.all(boundaries.map((one) => varyingAbove(document, one)));
  const all = [
    ...volatile.filter(({ span }) => !isBelow(span)),
    ...varying.flat().map((span) => ({ span, kind: 'above-boundary' as const })),
  ].slice(0, MAX_WARNINGS);
  const found = all.filter(
    ({ span }, i) => !all.slice(0, i).some((other) => contains(other.span, span) || contains(span, other.span)),
  );
  const spans = found.map(({ span }) => span);
  const warn = (span: TextSpan, kind: Warning['kind'], accept: Acceptance | undefined): Warning => ({
    ...document.range(span),
    kind,
    preview: document.preview(span.start),
    accept,
  });
  return [
    ...found
      .filter(({ span }) => !reasonFor(document, span, spans))
      .map(({ span, kind }) => warn(span, kind, acceptanceAt(document, span))),
    ...directives
      .filter(({ kind, reason }) => kind === 'volatile' && !reason)
      .slice(0, MAX_WARNINGS)
      .map((directive) => warn(directive, 'reason-missing', completionOf(document, directive))),
  ].sort((a, b) => a.line - b.line || a.column - b.column);
}

/** The reason of the comment that accepts a blamed place. */
export async function acceptedReason(place: CodePlace, snapshot: FileSnapshot): Promise<string | undefined> {
  const { document } = place;
  if (!reasonFor(document, place, [])) return undefined;
  return reasonFor(
    document,
    place,
    (await volatileValuesIn(document, snapshot)).map(({ span }) => span),
  );
}
