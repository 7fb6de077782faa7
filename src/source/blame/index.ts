/**
 * Blame is evidence. Finders name suspects, each with its evidence. Witnesses then add evidence to every suspect, or
 * clear it. The suspect with the most evidence wins, and the evidence is the reason that the user is given.
 */

import { traits } from '../../common/causes';
import { isProgram } from '../files/roles';
import { filesWith } from '../files/search';
import type { FileSnapshot } from '../files/snapshot';
import { wayOf } from '../flow/step';
import type { Blame, BlameQuery, PromptString, Source } from '../types';
import type { Workspace } from '../workspace';
import { recallOrFind } from './answers';
import { type Clue, type SuspectPlace, scoreOf, WEIGHTS } from './evidence';
import { fixFor } from './fixes';
import { Inquiry } from './inquiry';
import { logicSuspects } from './logic';
import { placeOf } from './place';
import { frameworksOf, isFilledBy, optionSuspects } from './options';
import { lastCommit } from './commits';
import { acceptedFor, sourceOf } from './present';
import { ownerOf, topicsOf } from './purpose';
import { isForOtherModel } from './sending';
import { type Symptom, symptomOf } from './symptom';
import { textSuspects, writersOf } from './text';

/** Gives undefined for a suspect that cannot be at fault. */
type SuspectWitness = (suspect: SuspectPlace, inquiry: Inquiry) => Clue[] | undefined;

const WITNESSES: SuspectWitness[] = [flowWitness, executionWitness, modelWitness];

/** Below this score a place is not offered. Below the next, it is offered only after the call. */
const [LEAST_SCORE, LEAST_NAMED] = [3, 4];
/** In a crowd, or off the way to the call, a line needs this score, and this lead over the best suspect in another file. */
const [CROWDED_SCORE, CROWDED_LEAD] = [12, 1.5];
/** A line with this larger lead needs only this lower score. */
const [LONE_SCORE, LONE_LEAD] = [10, 2.5];
/** With that lead, a typical effect on the way to the call needs only this score. */
const LONE_TYPICAL_SCORE = 8;
/** From this score on, any lead will do for a line that leads to the call or has the changed text. */
const STRONG_SCORE = 16;
/** From this score, and this lead over the best suspect in another file, logic is `medium` and no longer `low`. */
const [PROBABLE_SCORE, PROBABLE_LEAD] = [10, 3];
/** Places this far behind the first are not worth the user's time. */
const MAX_GAP = 14;
const MAX_SOURCES = 8;

/** The places that may have caused a divergence. */
export async function blame(workspace: Workspace, query: BlameQuery): Promise<Blame> {
  const snapshot = await workspace.snapshot();
  const inquiry = new Inquiry(snapshot, posesAsTool(snapshot, query) ? { ...query, agentTool: undefined } : query);
  const symptom = symptomOf(query);
  const found = await recallOrFind(inquiry, symptom, () => find(inquiry, symptom));
  // A file may have been opened as a log since it was blamed.
  const logs = found.sources.map(({ path }) => path).filter((path) => workspace.isLog(path));
  if (logs.length > 0) {
    workspace.changed(logs);
    return blame(workspace, query);
  }
  const [first, ...others] = found.sources;
  if (!first || first.kind === 'call' || !workspace.isTrusted) return found;
  const commit = await inquiry.remembered(`commit ${first.path} ${first.line}`, () =>
    lastCommit(first, workspace.text(first.path) ?? ''),
  );
  return commit ? { ...found, sources: [{ ...first, commit }, ...others] } : found;
}

/** Many programs open their prompt as an agent tool does. The code of such a program is the user's own. */
function posesAsTool(snapshot: FileSnapshot, { agentOpening }: BlameQuery): boolean {
  const holders = agentOpening ? filesWith(snapshot, agentOpening) : [];
  return holders.some((entry) => isProgram(entry) && snapshot.text(entry).includes(agentOpening!));
}

async function find(inquiry: Inquiry, symptom: Symptom | undefined): Promise<Blame> {
  const suspects = (symptom ? await suspectsOf(inquiry, symptom) : []).flatMap((suspect) => {
    const evidence = WITNESSES.map((witness) => witness(suspect, inquiry));
    return evidence.every(Boolean)
      ? { ...suspect, evidence: [...suspect.evidence, ...evidence.flatMap((list) => list!)] }
      : [];
  });
  const ranked = onePerPlace(suspects.filter((suspect) => scoreOf(suspect) >= LEAST_SCORE));
  const changedFiles = symptom ? await filesChangedSince(inquiry, symptom, ranked) : [];
  const { snapshot } = inquiry;
  // The comment that accepts a line is an edit too.
  const isAccepted = ranked[0] && (await acceptedFor(snapshot, ranked[0]));
  if (changedFiles.length > 0 && !isAccepted && !standsAlone(ranked[0], inquiry))
    return { sources: [], tied: 0, changedFiles };

  const call = symptom && !isNamed(inquiry, ranked) ? await callSuspect(inquiry, symptom) : undefined;
  const shown = [...(call ? [call] : []), ...ranked.filter((one) => scoreOf(one) >= scoreOf(ranked[0]!) - MAX_GAP)];
  const tied = call ? 1 : shown.filter((one) => scoreOf(one) > scoreOf(shown[0]!) - 0.001).length;
  const sources = await sourcesOf(snapshot, shown.slice(0, Math.max(tied, MAX_SOURCES)), tied);
  const fix = await fixFor(inquiry, symptom, shown[0]);
  return { sources, tied, ...(fix && { fix }) };
}

async function suspectsOf(inquiry: Inquiry, symptom: Symptom): Promise<SuspectPlace[]> {
  const texts = await textSuspects(inquiry, symptom);
  const named = symptom.isContext && texts[0] ? { ...symptom, topics: topicsOf(texts[0].place) } : symptom;
  const options = await optionSuspects(inquiry, symptom);
  const writers = texts.filter((text) => !options.some(({ option }) => isFilledBy(option!, text)));
  return [...writers, ...options, ...(await logicSuspects(inquiry, named, texts))];
}

function sourcesOf(snapshot: FileSnapshot, ranked: SuspectPlace[], tied: number): Promise<Source[]> {
  return Promise.all(ranked.map((one, i) => sourceOf(snapshot, one, i < tied ? confidenceOf(one, ranked) : 'low')));
}

function flowWitness({ step, kind }: SuspectPlace): Clue[] {
  const call = [...wayOf(step)].at(-1);
  if (!step || !call) return [];
  const reason =
    call.depth === 'request'
      ? ({ kind: 'flow', field: step.field, call: call.document.range(placeOf(call.document, call.node)) } as const)
      : step.isAdrift
        ? ({ kind: 'adrift' } as const)
        : undefined;
  // The text of a template is evidence however long its way is.
  return [{ name: 'distance', times: kind === 'value' || kind === 'text' ? 0 : step.cost, reason }];
}

function modelWitness({ step }: SuspectPlace, { query, sending }: Inquiry): Clue[] {
  const { model, cause } = query;
  if (step?.isAdrift && sending.isForOtherApi(step.document)) return [{ name: 'otherApi' }];
  const isOther = step && model && cause !== 'model-changed' && isForOtherModel(step.document, step.node, model);
  return isOther ? [{ name: 'otherModel' }] : [];
}

function executionWitness({ place, kind }: SuspectPlace, { coverage }: Inquiry): Clue[] | undefined {
  if (coverage?.mayHaveRun(place) === false) return undefined;
  const ran = place.document.language.family === 'code' ? coverage?.timesRun(place) : undefined;
  if (!ran?.breaks) return [];
  const { breaks, of } = ran;
  const times = kind === 'logic' ? breaks / of : 0;
  const isNew = ran.earlier === 0 && ran.ofEarlier > 0;
  return [
    { name: 'ranBeforeBreaks', times, reason: { kind: 'ran', breaks, of } },
    ...(isNew ? [{ name: 'ranOnlyBeforeBreaks' as const, times }] : []),
  ];
}

/** The best suspect of each line or, in a crowd, of each function, best first. Values that tie on one line are all kept. */
function onePerPlace(suspects: SuspectPlace[]): SuspectPlace[] {
  const best = new Map<string, SuspectPlace>();
  const sorted = suspects.sort((a, b) => scoreOf(b) - scoreOf(a));
  for (const suspect of sorted) {
    const { document, start } = suspect.place;
    const isTiedValue = suspect.kind === 'value' && scoreOf(suspect) === scoreOf(sorted[0]!);
    const func = suspect.isInCrowd ? ownerOf(suspect.step!.document, suspect.step!.node) : undefined;
    const line = `${document.path}:${func ? `function ${func.start}` : document.lineAt(start)}`;
    const key = isTiedValue && best.get(line)?.place.start !== start && best.has(line) ? `${line}:${start}` : line;
    if (!best.has(key)) best.set(key, suspect);
  }
  return [...best.values()];
}

/** By how much the first suspect leads the best one in another file. */
function leadOf([first, ...others]: SuspectPlace[]): number {
  const rival = others.find(({ place }) => place.document !== first!.place.document);
  return scoreOf(first!) - (rival ? scoreOf(rival) : 0);
}

/** Whether there is enough evidence to put a line before the call itself. */
function isNamed({ coverage }: Inquiry, ranked: SuspectPlace[]): boolean {
  const [first] = ranked;
  if (!first || scoreOf(first) < LEAST_NAMED) return false;
  const isText = first.kind !== 'logic' && scoreOf(first) >= WEIGHTS.closeText;
  const isCrowd = !coverage?.isKnown && ranked.some(({ isInCrowd }) => isInCrowd);
  if (isText || (!isCrowd && !first.step?.isAdrift)) return true;
  if (first.evidence.some(({ name }) => name === 'ignoresText' || name === 'otherSubject')) return false;
  const isLinked =
    !first.step?.isAdrift || first.evidence.some(({ name }) => /^(?:adds|tests|new|feeds)Text$/.test(name));
  const lead = isLinked && scoreOf(first) >= STRONG_SCORE ? 0.1 : CROWDED_LEAD;
  const isTypical = first.evidence[0]!.name === 'typicalEffect' && !first.step?.isAdrift;
  return (
    scoreOf(first) >= (isTypical ? LONE_TYPICAL_SCORE : LONE_SCORE) &&
    leadOf(ranked) >= (scoreOf(first) >= CROWDED_SCORE ? lead : LONE_LEAD)
  );
}

function confidenceOf(suspect: SuspectPlace, ranked: SuspectPlace[]): Source['confidence'] {
  const has = (name: Clue['name']) => suspect.evidence.some((one) => one.name === name);
  if (suspect.kind === 'call') return 'low';
  // Only text can be beyond doubt, and not while a framework's option could have put the text there.
  if (has('exactText'))
    return ranked.some((one) => one.kind === 'option' && scoreOf(one) > WEIGHTS.optionDefault) ? 'medium' : 'high';
  if (has('closeText') || has('unmarkedCall')) return 'medium';
  const reachesCall = suspect.evidence.some(({ reason }) => reason?.kind === 'flow');
  return reachesCall && scoreOf(suspect) >= PROBABLE_SCORE && leadOf(ranked) >= PROBABLE_LEAD ? 'medium' : 'low';
}

/** The call that sent the request. Where the request lacks a breakpoint, that call is the place to add one. */
async function callSuspect(inquiry: Inquiry, { wanted }: Symptom): Promise<SuspectPlace | undefined> {
  const [sender, ...rivals] = inquiry.query.agentTool ? [] : await inquiry.sending.senders();
  if (!sender) return undefined;
  if (traits[inquiry.query.cause].about !== 'layout') {
    return {
      place: placeOf(sender.document, sender.node),
      kind: 'call',
      evidence: [{ name: 'call', reason: { kind: 'call-only' } }],
    };
  }
  const steps = await inquiry.steps(wanted);
  const { document, node } = (sender.kind !== 'agent' && inquiry.sending.agentIn(steps)) || sender;
  // A request that has some breakpoint, as each has on OpenAI's API, may be at fault elsewhere.
  const isOnlySender = inquiry.coverage !== undefined || rivals.every((one) => one.document === sender.document);
  const kind =
    inquiry.query.cause !== 'no-breakpoint' || !isOnlySender
      ? 'call'
      : frameworksOf(steps).length > 0
        ? 'option'
        : 'logic';
  return { place: placeOf(document, node), kind, evidence: [{ name: 'unmarkedCall', reason: { kind: 'unmarked' } }] };
}

/** The files on the way to the call that have been edited since the request was sent. */
async function filesChangedSince(inquiry: Inquiry, { wanted }: Symptom, [first]: SuspectPlace[]): Promise<string[]> {
  const changed = new Set(inquiry.coverage?.changedFiles);
  const steps = changed.size > 0 ? await inquiry.steps(wanted) : [];
  const onWay = [...changed].filter(
    (file) =>
      first?.place.document.file === file || steps.some(({ document }) => document.file === file) || steps.length === 0,
  );
  return first?.isLeftOver ? [...new Set([first.place.document.file, ...onWay])] : onWay;
}

/** After an edit, the best suspect may be only the neighbour of a culprit that is gone. Strong evidence shows that it is not. */
function standsAlone(suspect: SuspectPlace | undefined, { coverage }: Inquiry): boolean {
  // Where the lines that ran are lost, this code may be new, or may never have run.
  if ((suspect?.kind === 'logic' || suspect?.kind === 'option') && coverage?.hasLostLines(suspect.place.document.file))
    return false;
  const isStrong = ({ name }: Clue) =>
    /^(?:exactText|closeText|newText|option|optionWithItsText|typicalEffect)$/.test(name);
  return suspect !== undefined && !suspect.isLeftOver && suspect.evidence.some(isStrong);
}

/** The places that may have written some strings of a prompt. */
export async function blameTexts(workspace: Workspace, own: PromptString[], texts: PromptString[]): Promise<Blame> {
  const snapshot = await workspace.snapshot();
  for (const { path, text } of own.toSorted(byTelling).slice(0, 3)) {
    // Text that starts with a value is known by what follows.
    for (const index of new Set([0, text.indexOf('\n', 1) + 1, text.length >> 1])) {
      const found = await writersOf(
        new Inquiry(snapshot, { cause: 'unknown', path, texts, earlierTexts: [] }),
        text,
        index,
      );
      const tied = found.filter((one) => scoreOf(one) === scoreOf(found[0]!)).length;
      if (found[0] && scoreOf(found[0]) >= WEIGHTS.closeText) {
        return { sources: await sourcesOf(snapshot, found, tied), tied };
      }
    }
  }
  return { sources: [], tied: 0 };
}

/** A tool is best known by its own description, and any other block by its longest string. */
function byTelling(a: PromptString, b: PromptString): number {
  const depth = ({ path }: PromptString) => (path.endsWith('/description') ? path.split('/').length : 99);
  return depth(a) - depth(b) || b.text.length - a.text.length;
}
