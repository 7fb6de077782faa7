/** Finds the code that sent a request, and traces a part of the request back from there. */

import { basename } from 'node:path/posix';
import type { Document } from '../document';
import { HANDICAP } from '../files/roles';
import { filesWith, scoreFiles } from '../files/search';
import type { IndexedFile, FileSnapshot } from '../files/snapshot';
import { FIELD_WORDS, keysOf, type Wanted } from '../flow/fields';
import type { FoundNode } from '../flow/names';
import type { Program } from '../flow/program';
import { limitsOf, MAY_SEND, SENDER_PHRASES, type Sender, sendersIn, startsOf } from '../flow/senders';
import type { Guide, TraceStart, TraceStep } from '../flow/step';
import { trace } from '../flow/trace';
import { calleeOf, type Node, enclosing, functionName, nameOf, valueOf, visit } from '../languages/syntax';
import { spaced } from '../text/names';
import type { ApiName, BlameQuery } from '../types';
import type { Coverage } from './coverage';
import { homeOf, isAside } from './purpose';
import { encoderStarts, unanchoredStarts } from './unanchored';
import { vendorFit } from './vendors';

/** How well a sender fits a request. */
const FIT = {
  onStack: 20,
  /** It puts the body together in a function that is on the stack. */
  besideStack: 12,
  /** The stack has this call, though nothing else says that it sends a request. */
  onlyOnStack: 8,
  rightApi: 3,
  /** A known call is surer than an object that only has the keys of a request. */
  knownCall: 1,
  /** It takes tools, and the request has some. */
  takesTools: 2,
  /** Its messages are written out, and are fewer than the request's. */
  tooFewMessages: -6,
  /** Its function or its file is named for a side task, such as a title. */
  sideTask: -1.5,
  /** It only counts the request's tokens. */
  countsTokens: -8,
  /** It calls a function of the program that has a sender of its own. */
  wrapped: -3,
  rightModel: 4,
  otherModel: -1,
  promptText: 6,
  otherPromptText: -1,
  /** Senders within this much of the best are traced too, at the cost of the difference. */
  margin: 3.5,
};
/** What a trace pays, so that in a large program it takes the likely ways first. */
const TOLL = {
  otherVendor: 6,
  /** For a variable whose name says nothing of the wanted field. */
  strayName: 0.6,
  pendingKey: 0.05,
};
const MAX_READ = 300;
const [MAX_FILES, MAX_PARSED] = [16, 500_000];
const MAX_RIVALS = 12;
const MAX_CALLS_ON_LINE = 4;
const [BRIEF_STEPS, MAX_STEPS] = [250, 10_000];

const ROUTES: Record<ApiName, RegExp> = {
  anthropic: /v1\/messages|anthropic-version/,
  chat: /chat\/completions/,
  responses: /\/responses\b/,
  gemini: /generateContent/i,
  bedrock: /\/converse/,
};
const COUNTS_TOKENS = /(?:count|estimate)\w*tokens?|tokens?_?(?:count|estimat)/i;
const OTHER_MEDIA = /\b(?:images?|vision|ocr|audio|transcri(?:be|ption)|speech|tts|embed\w*)\b/;
const MODEL_NAME = /^(?:[\w.-]+[/:.])?(?:claude|gpt|gemini|deepseek|qwen|llama|mistral|o\d)[\w.:-]*\d[\w.:-]*$/i;

function isSameModel(name: string, model: string): boolean {
  return name.endsWith(model) || model.startsWith(name.replace(/^.*\//, ''));
}

/** Whether a node is an entry of an object that names a model, and that model is not this one. */
export function isForOtherModel(document: Document, node: Node, model: string): boolean {
  const names = (node.parent?.children ?? []).flatMap((entry) => {
    const value = entry.kind === 'pair' ? valueOf(entry) : undefined;
    const name = value?.kind === 'string' ? document.slice(value).slice(1, -1) : '';
    return MODEL_NAME.test(name) ? name : [];
  });
  return names.length > 0 && !names.some((name) => isSameModel(name, model));
}

function scoresByProgram(): WeakMap<Program, Map<string, Map<IndexedFile, number>>> {
  return new WeakMap();
}

/** How likely each file is to send a request to an API, by its words and its path. */
function senderScores(program: Program, request: SentRequest): Map<IndexedFile, number> {
  const { snapshot } = program;
  const known = snapshot.derived(scoresByProgram).get(program) ?? new Map();
  snapshot.derived(scoresByProgram).set(program, known);
  const key = `${request.api} ${request.host}`;
  if (!known.has(key)) {
    const byWords = scoreFiles(snapshot, SENDER_PHRASES);
    const entries = snapshot.entries.length <= MAX_READ ? snapshot.entries : [...byWords.keys()];
    const scoreOf = (entry: IndexedFile) =>
      (byWords.get(entry) ?? 0) - HANDICAP[entry.role] / 4 + vendorFit(entry.file, request);
    known.set(key, new Map(entries.filter((entry) => program.includes(entry)).map((entry) => [entry, scoreOf(entry)])));
  }
  return known.get(key);
}

function textScores(): Map<string, number> {
  return new Map();
}

/** What reading a file adds to that. */
function textScore(program: Program, entry: IndexedFile, api: ApiName | undefined): number {
  const [known, key] = [program.snapshot.derived(textScores), `${api} ${entry.path}`];
  if (!known.has(key)) {
    const code = program.code(entry);
    known.set(key, (MAY_SEND.test(code) ? FIT.rightApi : 0) + Number(!!api && ROUTES[api].test(code)));
  }
  return known.get(key)!;
}

/** All that the search for a sender knows of a request. */
export interface SentRequest extends Pick<BlameQuery, 'api' | 'host' | 'model'> {
  /** The start of the text that the program or the user wrote. */
  text: string;
  hasTools: boolean;
  hasReplies: boolean;
}

export class Sending {
  private readonly snapshot: FileSnapshot;
  private bestVendorFit = 0;
  private chosen?: Promise<{ sender: Sender; fit: number }[]>;

  constructor(
    readonly program: Program,
    private readonly request: SentRequest,
    private readonly coverage?: Coverage,
  ) {
    this.snapshot = program.snapshot;
  }

  /** The senders that fit the request, best first. */
  async senders(): Promise<Sender[]> {
    return (await (this.chosen ??= this.choose())).map(({ sender }) => sender);
  }

  /** The same for two requests only if their traces start alike. */
  async identity(): Promise<string> {
    const chosen = await (this.chosen ??= this.choose());
    return chosen
      .map(
        ({ sender, fit }) => `${sender.document.path}:${sender.node.start}:${sender.node.end} ${chosen[0]!.fit - fit}`,
      )
      .join();
  }

  /** All the code that can shape the wanted part of the request. */
  async trace(wanted: Wanted): Promise<TraceStep[]> {
    const chosen = await (this.chosen ??= this.choose());
    const starts = chosen.flatMap(({ sender, fit }) => this.startsOf(sender, wanted, chosen[0]!.fit - fit));
    const { program } = this;
    if (starts.length === 0) starts.push(...(await unanchoredStarts(program, wanted)));
    if (starts[0] && wanted.encoded !== undefined)
      starts.push(...(await encoderStarts(program, starts[0].document, wanted.encoded)));
    const steps = await trace(program, starts, this.guide(wanted, MAX_STEPS));
    if (!wanted.settings?.includes('promptcachekey') || steps.some(({ depth }) => depth !== 'request')) return steps;
    // Other code may add the key after the body is made. The key's name is rare enough to search for.
    const later = await unanchoredStarts(program, wanted);
    return [...steps, ...(await trace(program, later, this.guide(wanted, MAX_STEPS)))];
  }

  /** Whether a file calls only other APIs or services than the request's, so that its code shapes other requests. */
  isForOtherApi(document: Document): boolean {
    const { request } = this;
    const senders = document.derived(sendersIn);
    const known = senders.flatMap(({ apis }) => apis ?? []);
    const fit = vendorFit(document.file, request);
    const isOutdone = fit < 0 || (fit > 0 && fit < this.bestVendorFit);
    return (
      request.api !== undefined &&
      known.length > 0 &&
      (isOutdone || senders.every(({ apis }) => apis && !apis.includes(request.api!)))
    );
  }

  /** The definition of the agent that a trace runs through. */
  agentIn(steps: TraceStep[]): Pick<Sender, 'document' | 'node'> | undefined {
    const agents = steps.filter(({ document, node }) =>
      document.derived(sendersIn).some((one) => one.node === node && one.kind === 'agent'),
    );
    return agents.find(({ document }) => document.role === 'main') ?? agents[0];
  }

  /** Each start leads to the sender's own step, so that the way from any step ends at the call. */
  private startsOf(sender: Sender, wanted: Wanted, cost: number): TraceStart[] {
    const to: TraceStep = {
      document: sender.document,
      node: sender.node,
      depth: 'request',
      keys: [],
      cost,
      loose: false,
    };
    return startsOf(sender, wanted.fields.includes('messages')).map((start) => ({
      ...start,
      to,
      cost: cost + (start.cost ?? 0),
    }));
  }

  private guide(wanted: Wanted, maxSteps: number): Guide {
    const { coverage } = this;
    return {
      maxSteps,
      under: keysOf(wanted),
      toll: ({ document, node, depth, keys, to }) => {
        if (coverage && node.kind !== 'name' && !coverage.mayHaveRun({ document, start: node.start, end: node.end }))
          return Infinity;
        const isNamedForField = (name: string) => wanted.fields.some((field) => FIELD_WORDS[field].test(name));
        const isStray =
          node.kind === 'name' &&
          depth === 'field' &&
          wanted.fields.length > 0 &&
          ![document.slice(node), ...keys].some(isNamedForField);
        return (
          (document !== to?.document && vendorFit(document.file, this.request) < 0 ? TOLL.otherVendor : 0) +
          (isStray ? TOLL.strayName : 0) +
          keys.length * TOLL.pendingKey
        );
      },
      seenCallers: async ({ document, node }) => {
        const frame = coverage?.lastFrameIn(document, node) ?? -1;
        return frame < 0 ? [] : this.callsOnStack(frame + 1);
      },
      // What another call returns is a reply, which that call's arguments do not shape.
      endsAt: ({ document, node, depth, keys }) =>
        depth !== 'request' &&
        node.kind === 'call' &&
        !keys.some((key) => /^(?:messages|history)$/.test(key)) &&
        document.derived(sendersIn).some((one) => one.node === node && one.kind === 'call'),
    };
  }

  private async choose(): Promise<{ sender: Sender; fit: number }[]> {
    const { api } = this.request;
    const all: Sender[] = [];
    let room = MAX_PARSED;
    for (const entry of this.likelyFiles()) {
      if (room < 0 && all.some(({ apis, document }) => apis || (api && ROUTES[api].test(document.text)))) break;
      room -= this.program.code(entry).length;
      all.push(...((await this.snapshot.document(entry))?.derived(sendersIn) ?? []));
    }
    const rated = all
      .filter(
        ({ document, node, apis }) =>
          (!api || !apis || apis.includes(api)) && this.coverage?.mayHaveRun({ document, ...node }) !== false,
      )
      .map((sender) => ({ sender, fit: this.fitOf(sender) }));
    const wrappers = new Set(
      all.map(({ document, node }) => functionName(enclosing(node, 'function') ?? node, document.text)),
    );
    for (const one of rated) {
      const { document, node, apis } = one.sender;
      const name = node.kind === 'call' && !apis ? nameOf(calleeOf(node), document.text) : '';
      if (name && wrappers.has(name) && name !== functionName(enclosing(node, 'function') ?? node, document.text))
        one.fit += FIT.wrapped;
    }
    if (!rated.some(({ fit }) => fit >= FIT.besideStack)) {
      rated.push(
        ...(await this.callsOnStack(0)).map((call) => ({
          sender: { ...call, kind: 'call' as const, isUnknown: true },
          fit: FIT.onlyOnStack,
        })),
      );
    }
    const best = (list: typeof rated, margin: number) =>
      list.sort((a, b) => b.fit - a.fit).filter(({ fit }, i) => i < MAX_RIVALS && fit >= list[0]!.fit - margin);
    const rivals = best(rated, 2 * FIT.margin);
    for (const rival of rivals.length > 1 ? rivals : []) rival.fit += await this.fitByContent(rival.sender);
    const chosen = best(rivals, FIT.margin);
    if (chosen[0]) this.bestVendorFit = vendorFit(chosen[0].sender.document.file, this.request);
    return chosen;
  }

  private likelyFiles(): IndexedFile[] {
    const { snapshot, coverage, program } = this;
    const { api, text } = this.request;
    // The call is often in the folder that holds the prompt's text.
    const holders = (text.match(/.{24,}/g) ?? [])
      .slice(0, 4)
      .flatMap((line) => filesWith(snapshot, line, 12).slice(0, 4));
    const folders = [...new Set(holders.map(({ file }) => file.slice(0, file.lastIndexOf('/') + 1)))].filter(Boolean);
    const scores = new Map(senderScores(program, this.request));
    for (const { file } of coverage?.stack ?? []) {
      const entry = snapshot.entry(file);
      if (entry && program.includes(entry)) scores.set(entry, (scores.get(entry) ?? 0) + FIT.onStack);
    }
    const best = (list: [IndexedFile, number][], count: number) => list.sort((a, b) => b[1] - a[1]).slice(0, count);
    const near = Array.from(scores, ([entry, score]): [IndexedFile, number] => [
      entry,
      score + Number(folders.some((folder) => entry.file.startsWith(folder))),
    ]);
    const read = best(near, MAX_READ).map(([entry, score]): [IndexedFile, number] => [
      entry,
      score + textScore(program, entry, api),
    ]);
    return best(read, MAX_FILES).map(([entry]) => entry);
  }

  private fitOf(sender: Sender): number {
    const { document, node, kind, apis } = sender;
    const { hasTools, mostMessages } = limitsOf(sender);
    const func = enclosing(node, 'function');
    const { coverage, request } = this;
    const isOnStack = (one: Node | undefined) => one !== undefined && (coverage?.lastFrameIn(document, one) ?? -1) >= 0;
    const speaksApi = request.api !== undefined && (apis !== undefined || ROUTES[request.api].test(document.text));
    const [name, callee] = [func ? functionName(func, document.text) : '', nameOf(calleeOf(node), document.text)];
    const home = `${homeOf(document.file)} ${name}`;
    return (
      (isOnStack(node) ? FIT.onStack : isOnStack(func) ? FIT.besideStack : 0) +
      (speaksApi ? FIT.rightApi : 0) +
      (hasTools && request.hasTools ? FIT.takesTools : 0) +
      (request.hasReplies && mostMessages <= 2 ? FIT.tooFewMessages : 0) +
      (isAside(home) || OTHER_MEDIA.test(spaced(home)) ? FIT.sideTask : 0) +
      (COUNTS_TOKENS.test(`${basename(document.file)} ${name} ${callee}`) ? FIT.countsTokens : 0) +
      (kind === 'body' ? 0 : FIT.knownCall) +
      vendorFit(document.file, request) -
      (coverage?.isKnown ? 0 : HANDICAP[document.role])
    );
  }

  /** Whether the model and the text that a sender is given are those of the request. */
  private async fitByContent(sender: Sender): Promise<number> {
    const wanted: Wanted = { fields: ['system', 'messages'], settings: ['model', 'modelid'], content: true };
    const steps = await trace(this.program, this.startsOf(sender, wanted, 0), this.guide(wanted, BRIEF_STEPS));
    const texts = steps.flatMap(({ document, node }) =>
      node.kind === 'string'
        ? document.outline.grammar!.string(node, document.text).flatMap((piece) => ('text' in piece ? piece.text : []))
        : [],
    );
    const models = texts.filter((text) => MODEL_NAME.test(text));
    const { model = '' } = this.request;
    const isRightModel = models.some((name) => isSameModel(name, model));
    const loaded = texts
      .filter((text) => /^[\w./-]+\.(?:md|txt|j2)$/.test(text))
      .flatMap((name) => this.snapshot.entries.filter(({ file }) => basename(file) === basename(name)));
    const lines = [...texts, ...loaded.slice(0, 4).map((entry) => this.snapshot.text(entry).slice(0, 400))].flatMap(
      (text) => text.match(/\S+(?: \S+){4}|[\u4e00-\u9fff]{8}/)?.[0] ?? [],
    );
    const isInPrompt = lines.some((line) => this.request.text.includes(line));
    return (
      (models.length === 0 || !model ? 0 : isRightModel ? FIT.rightModel : FIT.otherModel) +
      (lines.length === 0 || !this.request.text ? 0 : isInPrompt ? FIT.promptText : FIT.otherPromptText)
    );
  }

  /** The calls on the line of a frame of the stack, outermost first. */
  private async callsOnStack(position: number): Promise<FoundNode[]> {
    const frame = this.coverage?.stack[position];
    const entry = frame?.line ? this.snapshot.entry(frame.file) : undefined;
    const document: Document | undefined = entry && (await this.snapshot.document(entry));
    const root = document?.outline.root;
    if (!root) return [];
    const line = document.line(frame!.line);
    const calls: FoundNode[] = [];
    visit(root, (node) => {
      const callee = node.kind === 'call' ? calleeOf(node) : undefined;
      if (callee && line.start <= callee.end && callee.start <= line.end) calls.push({ document, node, doubt: 0 });
      return node.start <= line.end && line.start <= node.end;
    });
    return calls.slice(0, MAX_CALLS_ON_LINE);
  }
}
