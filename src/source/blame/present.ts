/** Turns a suspect into what the user is shown. */

import { wayOf } from '../flow/step';
import { acceptanceAt } from '../lenses/directives';
import { acceptedReason } from '../lenses/warnings';
import type { FileSnapshot } from '../files/snapshot';
import type { FlowStep, Source } from '../types';
import { type SuspectPlace, weightOf } from './evidence';
import { placeOf } from './place';

const MAX_FLOW = 12;

export async function sourceOf(
  snapshot: FileSnapshot,
  suspect: SuspectPlace,
  confidence: Source['confidence'],
): Promise<Source> {
  const { place, kind, evidence, computedAt } = suspect;
  const { document } = place;
  const accepted = await acceptedFor(snapshot, suspect);
  const accept = accepted ? undefined : acceptanceAt(document, place);
  const flow = flowOf(suspect);
  // The way to the call ends the sentence, whatever it weighs.
  const why = evidence
    .toSorted((a, b) => Number(a.name === 'distance') - Number(b.name === 'distance') || weightOf(b) - weightOf(a))
    .flatMap(({ reason }) => reason ?? []);
  return {
    ...document.range(place),
    kind,
    confidence,
    preview: document.preview(place.start),
    why,
    ...(flow.length > 0 && { flow }),
    ...(computedAt && { computedAt: computedAt.document.range(computedAt) }),
    ...(accepted && { accepted }),
    ...(accept && { accept }),
  };
}

/** A comment accepts a suspect at its own line, or where its value is computed. */
export async function acceptedFor(
  snapshot: FileSnapshot,
  { place, computedAt }: SuspectPlace,
): Promise<string | undefined> {
  return (await acceptedReason(place, snapshot)) ?? (computedAt && (await acceptedReason(computedAt, snapshot)));
}

/** One line for each statement on the way to the call that passes the value on. */
function flowOf({ place, step }: SuspectPlace): FlowStep[] {
  const lines = new Map<string, FlowStep>();
  const way = [...wayOf(step)];
  const call = way.at(-1);
  if (call?.depth !== 'request') return [];
  for (const one of way) {
    const { document, node } = one;
    const isPassage = node.kind === 'call' || node.kind === 'pair' || node.kind === 'name' || node.kind === 'member';
    const shown = placeOf(document, node);
    const range = document.range(shown);
    const key = `${range.path}:${range.line}`;
    if (one === call) lines.delete(key);
    if (isPassage || one === call)
      lines.set(key, lines.get(key) ?? { ...range, preview: document.preview(shown.start) });
  }
  lines.delete(`${place.document.path}:${place.document.lineAt(place.start)}`);
  const flow = [...lines.values()];
  return flow.length > MAX_FLOW ? [...flow.slice(0, MAX_FLOW / 2), ...flow.slice(-MAX_FLOW / 2)] : flow;
}
