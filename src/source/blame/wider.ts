/** Beyond the trace, much code has any effect by chance. This evidence says whether a suspect has to do with the change. */

import { wayOf } from '../flow/step';
import type { Node } from '../languages/syntax';
import type { Carrier } from './carriers';
import type { Clue, SuspectPlace } from './evidence';
import { ownerAt, ownerOf, purposeClues } from './purpose';
import type { Symptom } from './symptom';

interface Search {
  symptom: Symptom;
  /** The suspects that wrote the changed text. */
  texts: SuspectPlace[];
  carriers: Carrier[];
  isInCrowd: boolean;
}

/** Further from the writer than this cost, a way has likely strayed. */
const NEAR_WRITER = 4;
/** A longer function that names a tool does much else, so its choices are seldom about that tool. */
const MAKER_SIZE = 2000;
const LINKS_TO_TEXT = new Set<Clue['name']>(['addsText', 'testsText', 'namesChange', 'namedForText']);

export function withWiderClues(
  suspects: SuspectPlace[],
  { symptom, texts, carriers, isInCrowd }: Search,
): SuspectPlace[] {
  const [text] = texts[0]?.evidence ?? [];
  const isOwnContext = symptom.isContext && text?.name === 'movedText';
  const isOwnStub = text?.reason?.kind === 'replacement' && texts[0]!.kind === 'text';
  const listWriters = new Set(symptom.isReordered ? texts.slice(0, 2).map(({ place }) => ownerAt(place)) : []);
  const purposes = new Map<Node, Clue[]>();

  const cluesOf = ({ step, evidence }: SuspectPlace): Clue[] => {
    const grade = evidence[0]!.name;
    const isInWriter =
      listWriters.size > 0 &&
      [...wayOf(step)].some(({ document, node }) => listWriters.has(ownerOf(document, node) ?? node));
    if (isInWriter && (grade === 'typicalEffect' || grade === 'possibleEffect'))
      return [{ name: 'feedsText', times: step!.cost < NEAR_WRITER ? 1 : 0.3 }];
    const func = ownerOf(step!.document, step!.node);
    if (func && !purposes.has(func)) purposes.set(func, purposeClues(step!.document, func, symptom));
    // Code that writes the new text is about the history, whatever its words are.
    const writesStub = evidence.some(({ name }) => name === 'newText');
    // In a small program, code on the way to the call is about the history too.
    const isOfField = writesStub || (!isInCrowd && !step!.isAdrift);
    const clues = ((func && purposes.get(func)) ?? []).filter(({ name }) => !isOfField || name !== 'otherSubject');
    const composes = symptom.task === 'compose' && clues.some(({ name, times }) => name === 'namedForTask' && !times);
    const carrier = carriers.find((one) => one.func === func);
    const weigh = (name: Clue['name'], holds: unknown) => holds && clues.push({ name });
    weigh('ignoresText', isOwnContext && ![...evidence, ...clues].some(({ name }) => LINKS_TO_TEXT.has(name)));
    weigh('byChance', isInCrowd && grade === 'rareEffect' && !writesStub && !composes && symptom.task !== 'list');
    const isMaker =
      carrier && !carrier.isTest && (grade === 'typicalEffect' || carrier.func.end - carrier.func.start < MAKER_SIZE);
    weigh('holdsTool', symptom.task === 'select' && isMaker);
    weigh('lacksStub', isOwnStub && !writesStub && !carrier);
    return clues;
  };
  return suspects.map((suspect) => ({ ...suspect, isInCrowd, evidence: [...suspect.evidence, ...cluesOf(suspect)] }));
}
