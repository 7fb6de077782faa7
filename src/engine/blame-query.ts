/** Puts a turn's divergence in the terms that blame needs. */

import type { Change } from '../analysis/compare/changes';
import { Pair } from '../analysis/compare/pair';
import type { Obstacle } from '../analysis/verdict';
import type { Turn } from '../analysis/turn';
import { traits } from '../common/causes';
import { lazily } from '../common/lazily';
import type { Block } from '../providers/block';
import { stringsOf } from '../providers/fields';
import { isStatic, type Prompt } from '../providers/prompt';
import type { ApiName, BlameQuery, Executions, PromptString } from '../source/types';
import { changeFor, keyOf } from './diff';
import type { Session } from './session';

type QueriedChange = Pick<
  BlameQuery,
  'cause' | 'path' | 'before' | 'after' | 'index' | 'setting' | 'blockKind' | 'isBlockGone' | 'lacksReasoning'
>;

/** How many of a problem's breaks are checked against the lines that ran. */
const BREAKS = 12;
/** Each execution is a log line to read again, so only this many are read at a run's start, and before its last break. */
const TURNS = 60;

const AGENT_TOOLS: [format: RegExp, opening: RegExp, tool: BlameQuery['agentTool']][] = [
  [/^Claude Code/, /^You are Claude Code\b/, 'claude-code'],
  [/^Codex/, /^You are Codex\b|running in the Codex CLI/, 'codex'],
];

/** The queries of one revision of a session. */
export class BlameQueries {
  private readonly executions = new Map<string, Executions | undefined>();

  private readonly openings = new Map<Turn['agent'], PromptString[] | undefined>();

  constructor(
    private readonly session: Session,
    private readonly textsOf: (prompt: Prompt) => PromptString[],
  ) {}

  /** What differs in this turn or, given a problem, where that problem breaks it. None if no code can help. */
  query(turn: Turn, problem?: string): BlameQuery | undefined {
    const { store, summary } = this.session;
    const obstacle = summary.ledger.obstacle(turn, problem);
    const problemId = obstacle && summary.ledger.finding(turn, problem)?.problem;
    if (obstacle ? obstacle.cause === 'compaction' : !turn.diverges) return undefined;
    const pair = turn.parent && Pair.of(turn, store.prompts);
    const prompt = pair?.later ?? store.prompts.prompt(turn);
    const divergence = divergenceOf(turn, pair, obstacle);
    const { agentTool, agentOpening } = this.agentToolOf(turn, prompt);
    if (!divergence || (!prompt && !agentTool)) return undefined;
    const [texts, earlierTexts] = [prompt, pair?.earlier].map((one) => lazily(() => (one ? this.textsOf(one) : [])));
    const isExpiry = divergence.cause === 'ttl-expired';
    return {
      ...divergence,
      model: turn.facts.route.model,
      host: turn.facts.route.host,
      api: prompt && apiOf(turn, prompt),
      time: turn.facts.time,
      opening: this.openingOf(turn, texts!),
      size: prompt && { tokens: turn.size, messages: messagesIn(prompt) },
      hasReplies: prompt?.ownBlocks.some(({ role }) => role === 'assistant'),
      agentTool,
      agentOpening,
      isSubagent: turn.facts.rare?.side,
      cache: turn.facts.route.rules,
      wantsLongerLifetime: isExpiry && summary.problems().find(({ id }) => id === problemId)?.longerLifetime?.pays,
      executions: this.executionsOf(turn, problemId),
      get texts() {
        return texts!();
      },
      get earlierTexts() {
        return earlierTexts!();
      },
    };
  }

  private openingOf({ agent }: Turn, own: () => PromptString[]): PromptString[] {
    if (!this.openings.has(agent)) {
      const { store } = this.session;
      const first = store.timeline.turns.find((one) => one.agent === agent);
      const prompt = first && store.prompts.prompt(first);
      this.openings.set(agent, prompt && this.textsOf(prompt));
    }
    return this.openings.get(agent) ?? own();
  }

  private agentToolOf(turn: Turn, prompt: Prompt | undefined): Pick<BlameQuery, 'agentTool' | 'agentOpening'> {
    const { format } = this.session.store.index.originOf(turn);
    const system = prompt?.ownBlocks.slice(0, prompt.historyStart).filter(({ kind }) => kind === 'text') ?? [];
    const openings = system.slice(0, 3).map((block) => textOf(block).slice(0, 200));
    for (const [name, opening, agentTool] of AGENT_TOOLS) {
      if (name.test(format)) return { agentTool };
      const agentOpening = openings.map((text) => opening.exec(text)?.[0]).find(Boolean);
      if (agentOpening) return { agentTool, agentOpening };
    }
    return {};
  }

  private executionsOf(turn: Turn, problem: string | undefined): Executions | undefined {
    const run = turn.facts.run?.id;
    if (run === undefined) return undefined;
    const key = `${run} ${problem ?? turn.id}`;
    if (!this.executions.has(key)) this.executions.set(key, this.readExecutions(key, turn, problem));
    return this.executions.get(key);
  }

  private readExecutions(key: string, turn: Turn, problem: string | undefined): Executions | undefined {
    const { store, summary } = this.session;
    const isBreak = (one: Turn) =>
      problem === undefined ? one === turn : summary.ledger.finding(one, problem)?.problem === problem;
    const [turns, breaks]: [Turn[], Turn[]] = [[], []];
    for (const one of store.timeline.turns) {
      if (one.facts.run?.id !== turn.facts.run?.id) continue;
      turns.push(one);
      if (isBreak(one) && breaks.push(one) === BREAKS) break;
    }
    const upToLast = turns.slice(0, turns.indexOf(breaks.at(-1) ?? turn) + 1);
    const wanted = new Set([...upToLast.slice(0, TURNS), ...breaks, ...upToLast.slice(-TURNS)]);
    const read = new Map([...wanted].map((one) => [one, store.prompts.executionOf(one)]));
    // A long replay stops logging the lines that ran. The breaks before that point are enough.
    const end = upToLast.find((one) => read.get(one) && !read.get(one)!.ran)?.index ?? Infinity;
    if (breaks[0] && breaks[0].index < end) {
      for (const one of read.keys()) if (one.index >= end) read.delete(one);
      breaks.length = breaks.filter(({ index }) => index < end).length;
    }
    const of = (list: Turn[]) => list.flatMap((one) => read.get(one) ?? []);
    const all = of([...wanted]);
    if (all.length === 0) return undefined;
    // In a process with several conversations, the lines for one call may be logged with another's call.
    const sinceParent = (one: Turn) =>
      of(upToLast.filter(({ index }) => index > (one.parent?.index ?? one.index - 1) && index <= one.index));
    return {
      id: `${key} ${breaks.length}`,
      all,
      breaks: breaks.map(sinceParent),
      earlier: of(upToLast.filter(({ index }) => index < (breaks[0]?.index ?? 0))),
    };
  }
}

function divergenceOf(turn: Turn, pair: Pair | undefined, obstacle: Obstacle | undefined): QueriedChange | undefined {
  const isByCode = obstacle && traits[obstacle.cause].culprit !== 'none' && obstacle.noteReason !== 'unavoidable';
  const culprit = isByCode ? obstacle : undefined;
  const change = pair && (culprit ? changeFor(pair, culprit) : pair.divergences[0]);
  if (change) {
    const { cause, path, evidence } = culprit ?? pair.describe(change);
    const stub = cause === 'history-edited' ? stubIn(change) : undefined;
    const isBlockGone = cause === 'history-edited' && !stub && evidence.after === '' && evidence.lead === undefined;
    return { cause, path, blockKind: change.earlierBlock?.kind, isBlockGone, ...(stub ?? stringsAt(change)) };
  }
  if (!culprit) return obstacle?.cause === 'ttl-expired' ? { cause: obstacle.cause } : undefined;
  const { cause, path, evidence } = culprit;
  if (evidence.variant === 'thinking') return { cause, path, lacksReasoning: true };
  const { name } = evidence;
  if (name === undefined) return { cause, path };
  // A log with no prompts, such as Codex's, still names the setting.
  if (!pair || !turn.parent) return { cause, path, setting: { name, before: '', after: '' } };
  const [before = '', after = ''] = [keyOf(turn.parent, pair.earlier).get(name), keyOf(turn, pair.later).get(name)];
  const pointer = [...pair.later.settings, ...pair.earlier.settings].find((setting) => setting.name === name)?.pointer;
  return { cause, path: pointer ?? `/${name}`, setting: { name, before, after } };
}

/** The two strings that differ. Where the blocks have nothing in common, each block counts as one string. */
function stringsAt({ difference, earlierBlock, block }: Change): Pick<BlameQuery, 'before' | 'after' | 'index'> {
  const { before, after, index, pointer } = difference;
  if (pointer === 'role' || pointer === 'block')
    return { before: textOf(earlierBlock), after: textOf(block), index: 0 };
  return index === undefined ? {} : { before, after, index };
}

/** The text that has replaced a part of another kind, such as an image, in a tool's result. */
function stubIn({ difference, earlierBlock, block }: Change): ReturnType<typeof stringsAt> | undefined {
  if (difference.index !== undefined || earlierBlock?.kind !== 'result' || block?.kind !== 'result') return undefined;
  const [was, is] = [earlierBlock, block].map(({ content }) => stringsOf(content).map(({ text }) => text));
  const longestOnlyIn = (own: string[], other: string[]) =>
    own.filter((text) => !other.includes(text)).sort((a, b) => b.length - a.length)[0];
  const [before, after] = [longestOnlyIn(was!, is!), longestOnlyIn(is!, was!)];
  return before && after ? { before, after, index: 0 } : undefined;
}

function textOf(block: Block | undefined): string {
  return block
    ? stringsOf(block.content)
        .map(({ text }) => text)
        .join('\n')
    : '';
}

function messagesIn({ parts: { lists, stored } }: Prompt): number {
  return stored.length + (lists.at(-1)?.elements.filter(([first]) => first && !isStatic(first)).length ?? 0);
}

function apiOf({ facts }: Turn, { parts }: Prompt): ApiName {
  const pointers = parts.lists.map(({ pointer }) => pointer);
  if (facts.route.family !== 'generic') return facts.route.family === 'claude' ? 'anthropic' : 'gemini';
  if (pointers.at(-1) === '/input') return 'responses';
  return pointers.includes('/toolConfig/tools') ? 'bedrock' : 'chat';
}
