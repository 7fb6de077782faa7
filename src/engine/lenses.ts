import type { Problem } from '../analysis/results';
import type { Document } from '../source/document';
import { isDecoy, roleOf } from '../source/files/roles';
import { type Hunk, hunksOf, moved } from '../source/lenses/edits';
import { contentOf, grouped, positionOf } from '../source/lenses/groups';
import { Sample, seenIn } from '../source/lenses/seen';
import { textFrom, unseenIn } from '../source/lenses/unseen';
import type { Span } from '../source/text/flat';
import { textOf } from '../source/text/template';
import type { Source } from '../source/types';
import type { Workspace } from '../source/workspace';
import type { Section } from './api';
import { blameTurn } from './blame';
import type { Traffic } from './traffic';

type Text = ReturnType<Traffic['texts']>[number];
type Cost = ReturnType<Traffic['costOfEdit']>;

/** A section of the saved file. */
interface Priced extends Span {
  turn: number;
  tokens: number;
  cost: Cost;
  costAt(offset: number): Cost;
  breaks?: Section['breaks'];
}

/** The places blamed for a problem, each with the text that its file had then. */
type Blamed = { source: Source; text: string }[];

/** Only the costliest problems are marked on lenses. */
const MAX_PROBLEMS = 40;

/** Answers last as long as what they were made from, and no longer. */
const samples = new WeakMap<Traffic, { revision: number; list: Sample<Text>[] }>();
const blames = new WeakMap<object, WeakMap<Traffic, Map<string, Blamed>>>();
const priced = new WeakMap<Document, { inputs: unknown[]; list: Promise<Priced[]> }>();
const counts = new WeakMap<Document, Map<string, number>>();

/** The prompt sections of a file, in line order. */
export async function sectionsOf(workspace: Workspace, traffic: Traffic, path: string): Promise<Section[]> {
  const document = await workspace.document(path);
  if (!document) return [];
  // The requests were made from the saved file, so sections are found in that and carried through the edits.
  const saved = (await workspace.saved(path)) ?? document;
  const hunks = hunksOf(saved.text, document.text);
  const seen: Section[] = [];
  for (const section of await pricedSections(workspace, traffic, saved)) {
    const span = moved(section, hunks);
    const edits = hunks.filter(
      ({ old }) =>
        old.start <= section.end && old.end >= section.start && (old.end > section.start || old.start === old.end),
    );
    if (document.slice(span).trim() === '') continue;
    const { tokens, usd } = edits[0] ? section.costAt(edits[0].old.start) : section.cost;
    const count = edits[0] && (await traffic.counter(section.turn));
    const growth = count ? count(document.slice(span)) - count(saved.slice(section)) : 0;
    const lines = linesOf(document, span, edits[0]);
    if (lines.startLine <= (seen.at(-1)?.startLine ?? 0)) continue;
    seen.push({
      ...lines,
      tokens: Math.max(1, Math.round(section.tokens + growth)),
      invalidates: tokens,
      invalidatesUsd: usd,
      lowerBound: false,
      turn: section.turn,
      ...(section.breaks && { breaks: section.breaks }),
    });
  }
  const isNew = ({ start, end }: Span) =>
    !seen.some(({ startLine, endLine }) => startLine <= document.lineAt(end) && document.lineAt(start) <= endLine);
  const unseen = await unseenSections(traffic, document, saved, hunks, isNew);
  return [...seen, ...unseen].sort((a, b) => a.startLine - b.startLine);
}

function linesOf(document: Document, { start, end }: Span, edit?: Hunk) {
  const [startLine, endLine] = [document.lineAt(start), document.lineAt(end)];
  return { startLine, endLine, ...(edit && { editedLine: Math.max(startLine, document.lineAt(edit.now.start)) }) };
}

/** With no traffic to go by, an edit is only known to invalidate the rest of its own prompt. */
async function unseenSections(
  traffic: Traffic,
  document: Document,
  saved: Document,
  hunks: Hunk[],
  isNew: (span: Span) => boolean,
): Promise<Section[]> {
  const unseen = unseenIn(document);
  if (!unseen.some(isNew)) return [];
  const count = await traffic.counter();
  const known = counts.get(saved);
  const sizes = unseen.map(({ text }) => known?.get(text) ?? Math.round(count(text)));
  counts.set(saved, new Map(unseen.map(({ text }, i) => [text, sizes[i]!])));
  return unseen.flatMap((section, i) => {
    if (!isNew(section)) return [];
    const edit = hunks.find(({ now }) => now.start <= section.end && now.end >= section.start);
    const own = edit ? Math.round(count(textFrom(section, edit.now.start))) : sizes[i]!;
    const invalidates = sizes.slice(i + 1, i + 1 + section.following).reduce((sum, size) => sum + size, own);
    return {
      ...linesOf(document, section, edit),
      tokens: sizes[i]!,
      invalidates,
      invalidatesUsd: null,
      lowerBound: true,
    };
  });
}

async function pricedSections(workspace: Workspace, traffic: Traffic, document: Document): Promise<Priced[]> {
  if (document.outline.templates.length === 0) return [];
  const problems = traffic
    .problems()
    .filter(({ severity, stoppedFor, requests }) => severity === 'fault' && stoppedFor === undefined && requests > 0)
    .slice(0, MAX_PROBLEMS);
  const files = problems.length > 0 ? (await workspace.snapshot()).saved : workspace;
  const inputs = [traffic, traffic.revision, files];
  let known = priced.get(document);
  if (!known?.inputs.every((input, i) => input === inputs[i])) {
    known = { inputs, list: price(workspace, traffic, document, problems, files) };
    priced.set(document, known);
  }
  return known.list;
}

async function price(
  workspace: Workspace,
  traffic: Traffic,
  document: Document,
  problems: Problem[],
  files: object,
): Promise<Priced[]> {
  const breaks: (Span & { problem: Problem; inText: boolean })[] = [];
  for (const problem of problems) {
    for (const { source, text } of await blamedFor(workspace, traffic, problem, files)) {
      if (source.path !== document.path) continue;
      const start = text.split('\n', source.line - 1).reduce((sum, line) => sum + line.length + 1, source.column);
      breaks.push({
        ...moved({ start, end: start }, hunksOf(text, document.text)),
        problem,
        inText: source.kind !== 'logic',
      });
    }
  }

  const splitAt = breaks.map(({ start }) => document.lineAt(start));
  const sections: Priced[] = [];
  for (const seen of grouped(document, await seenIn(workspace, document, samplesOf(traffic), splitAt))) {
    const { turn } = seen.sample;
    const costAt = (offset: number) => {
      const { text, index } = positionOf(seen, offset);
      return traffic.costOfEdit(turn, text.path, index);
    };
    const tokens = (await traffic.counter(turn))(contentOf(document, seen));
    sections.push({ start: seen.start, end: seen.end, turn, tokens, cost: costAt(-1), costAt });
  }

  for (const { start, problem, inText } of breaks) {
    const line = document.line(document.lineAt(start));
    let section = sections.find((one) => one.start <= line.end && line.start <= one.end);
    const template = document.outline.templates.findLast((one) => one.start < start && start < one.end);
    const query =
      (inText || template?.node?.kind === 'string') && !section?.breaks
        ? traffic.query(problem.example, problem.id)
        : undefined;
    if (query?.path !== undefined) {
      // The place that breaks the cache is the one that the user will edit, so the figures are for that.
      const cost = traffic.costOfEdit(problem.example, query.path, query.index ?? 0);
      if (!section) {
        // Too little text to be found, or text that only an earlier request had.
        const isAlone = template && !sections.some((one) => one.start <= template.end && template.start <= one.end);
        const count = await traffic.counter(problem.example);
        const tokens = count(isAlone ? textOf(template.parts) : document.slice(line).trim());
        const span = isAlone ? template : line;
        section = { start: span.start, end: span.end, turn: problem.example, tokens, cost, costAt: () => cost };
        sections.push(section);
      }
      section.cost = cost;
    }
    const { id, cause, example, requests, lostTokens, wastedUsd } = problem;
    if (section) section.breaks ??= { id, cause, example, requests, lostTokens, wastedUsd };
  }
  return sections.sort((a, b) => a.start - b.start);
}

function samplesOf(traffic: Traffic): Sample<Text>[] {
  const { revision } = traffic;
  const known = samples.get(traffic);
  if (known?.revision !== revision) {
    const list = traffic.samples().map((turn) => {
      const texts = traffic.texts(turn);
      return known?.list.find((sample) => sample.turn === turn && sample.texts === texts) ?? new Sample(turn, texts);
    });
    samples.set(traffic, { revision, list });
  }
  return samples.get(traffic)!.list;
}

/** A problem keeps its place while the log grows and the user types, so it is blamed again only after a save. */
async function blamedFor(workspace: Workspace, traffic: Traffic, problem: Problem, files: object): Promise<Blamed> {
  const byTraffic = blames.get(files) ?? blames.set(files, new WeakMap()).get(files)!;
  const known = byTraffic.get(traffic) ?? byTraffic.set(traffic, new Map()).get(traffic)!;
  const key = [problem.id, problem.cause, problem.path, problem.evidence.lead].join('\0');
  if (!known.has(key)) {
    const { sources, tied } = await blameTurn(workspace, traffic, problem.example, problem.id);
    const likely = sources.slice(0, tied).filter(({ file }) => !isDecoy(roleOf(file)));
    known.set(
      key,
      likely.map((source) => ({ source, text: workspace.text(source.path) ?? '' })),
    );
  }
  return known.get(key)!;
}
