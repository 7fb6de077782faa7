import { LRUCache } from 'lru-cache';
import type { Problem } from '../analysis/results';
import { Document } from '../source/document';
import { isDecoy } from '../source/files/roles';
import { type Hunk, hunksOf, moved } from '../source/lenses/edits';
import { contentOf, grouped, type MappedString, positionOf } from '../source/lenses/groups';
import { Sample, seenIn } from '../source/lenses/seen';
import { textFrom, unseenIn } from '../source/lenses/unseen';
import type { TextSpan } from '../source/text/flat';
import { textOf } from '../source/text/template';
import type { Blame } from '../source/types';
import type { Workspace } from '../source/workspace';
import type { Section, SentSource } from './api';
import type { Traffic } from './traffic';

type Cost = ReturnType<Traffic['costOfEdit']>;

/** A section of the saved file. */
interface Priced extends TextSpan {
  turn: number;
  tokens: number;
  cost: Cost;
  costAt(offset: number): Cost;
  breaks?: Section['breaks'];
}

/** A fault with its blame, and by absolute path the text that each blamed file had then. */
export interface BlamedFault {
  problem: Problem;
  blame: Blame;
  texts: Map<string, string>;
}

/** What is kept of a file between keystrokes. */
interface Measured {
  /** The file as it was when the requests were made, as far as that is known. */
  sent: Document;
  /** The requests that `sent` stands for. */
  requests: string;
  priced?: { inputs: unknown[]; list: Promise<Priced[]> };
  /** The tokens of each section that is in no request, by its text. */
  sizes?: Map<string, number>;
}

const MAX_FILES = 200;

/** The lenses of a workspace, measured against some traffic. */
export class Lenses {
  private readonly files = new LRUCache<string, Measured>({ max: MAX_FILES });
  private samples: { revision: number; list: Sample<MappedString>[] } | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly traffic: Traffic,
  ) {}

  /** The prompt sections of a file, in line order. */
  async sections(path: string, faults: BlamedFault[], remembered?: SentSource): Promise<Section[]> {
    const { workspace, traffic } = this;
    const document = await workspace.document(path);
    if (!document) return [];
    const samples = this.currentSamples();
    const requests = samples
      .map(({ turn, haystack }) => `${traffic.timeOf(turn) ?? turn} ${haystack.text.length}`)
      .join();
    let file = this.files.get(path);
    // A save changes no request, so a saved edit is still shown as an edit until the program sends new requests.
    if (file?.requests !== requests || samples.length === 0) {
      const sent =
        remembered?.requests === requests
          ? await Document.of(path, document.file, remembered.text)
          : await workspace.saved(path);
      file = { ...file, sent: sent ?? document, requests };
      this.files.set(path, file);
    }
    const inputs = [file.sent, traffic.revision, ...faults.map(({ blame }) => blame)];
    if (file.priced?.inputs.length !== inputs.length || file.priced.inputs.some((input, i) => input !== inputs[i])) {
      file.priced = { inputs, list: price(workspace, traffic, file.sent, samples, faults) };
    }
    return sectionsOf(traffic, document, file, await file.priced.list);
  }

  sentSource(path: string): SentSource | undefined {
    const file = this.files.get(path);
    return file?.requests ? { text: file.sent.text, requests: file.requests } : undefined;
  }

  private currentSamples(): Sample<MappedString>[] {
    const { traffic, samples } = this;
    if (samples?.revision === traffic.revision) return samples.list;
    const list = traffic.samples().map((turn) => {
      const texts = traffic.texts(turn);
      return samples?.list.find((sample) => sample.turn === turn && sample.texts === texts) ?? new Sample(turn, texts);
    });
    this.samples = { revision: traffic.revision, list };
    return list;
  }
}

/** Sections are found in the text that the requests were made from, and are carried through the edits since. */
async function sectionsOf(traffic: Traffic, document: Document, file: Measured, priced: Priced[]): Promise<Section[]> {
  const saved = file.sent;
  const hunks = hunksOf(saved.text, document.text);
  const seen: Section[] = [];
  for (const section of priced) {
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
  const isNew = ({ start, end }: TextSpan) =>
    !seen.some(({ startLine, endLine }) => startLine <= document.lineAt(end) && document.lineAt(start) <= endLine);
  const unseen = await unseenSections(traffic, document, file, hunks, isNew);
  return [...seen, ...unseen].sort((a, b) => a.startLine - b.startLine);
}

function linesOf(document: Document, { start, end }: TextSpan, edit?: Hunk) {
  const [startLine, endLine] = [document.lineAt(start), document.lineAt(end)];
  return { startLine, endLine, ...(edit && { editedLine: Math.max(startLine, document.lineAt(edit.now.start)) }) };
}

/** With no traffic to go by, an edit is only known to invalidate the rest of its own prompt. */
async function unseenSections(
  traffic: Traffic,
  document: Document,
  file: Measured,
  hunks: Hunk[],
  isNew: (span: TextSpan) => boolean,
): Promise<Section[]> {
  const unseen = await unseenIn(document);
  if (!unseen.some(isNew)) return [];
  const count = await traffic.counter();
  const sizes = unseen.map(({ text }) => file.sizes?.get(text) ?? Math.round(count(text)));
  file.sizes = new Map(unseen.map(({ text }, i) => [text, sizes[i]!]));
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

async function price(
  workspace: Workspace,
  traffic: Traffic,
  document: Document,
  samples: Sample<MappedString>[],
  faults: BlamedFault[],
): Promise<Priced[]> {
  if (document.outline.templates.length === 0) return [];
  const breaks: (TextSpan & { problem: Problem; inText: boolean })[] = [];
  for (const { problem, blame, texts } of faults) {
    for (const source of blame.sources.slice(0, blame.tied)) {
      if (source.path !== document.path || source.kind === 'call' || isDecoy(document.role)) continue;
      const text = texts.get(source.path) ?? document.text;
      const start = text.split('\n', source.line - 1).reduce((sum, line) => sum + line.length + 1, source.column);
      breaks.push({
        ...moved({ start, end: start }, hunksOf(text, document.text)),
        problem,
        inText: source.kind === 'value' || source.kind === 'text',
      });
    }
  }

  const splitAt = breaks.map(({ start }) => document.lineAt(start));
  const sections: Priced[] = [];
  for (const seen of grouped(document, await seenIn(workspace, document, samples, splitAt))) {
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
      // The place that breaks the cache is the one that the user will edit, so the cost is that of an edit there.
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
