/** What a request should read, from its own body and from earlier requests. Its own response plays no part. */

import { hashText } from '../../common/hash';
import { rememberingLast } from '../../common/memo';
import type { Prompt } from '../../providers/prompt';
import { droppedThinkingAt } from '../causes/content';
import type { Pair } from '../compare/pair';
import type { Link } from '../lineage/lineage';
import { Kind, type Memory } from '../memory';
import type { Turn } from '../turn';
import { type Entry, inSteps, isAlive, USUAL_FIRST_BYTE_MS } from './cache';

/** Rough weights count four bytes to a token, which is a little more than o200k gives. */
const TOKENS_PER_WEIGHT = 0.9;

const hashOfHost = rememberingLast(hashText);

/** Quick and rough: what is known of the prefix, and the rest by its weight, at the rate of a similar prompt. */
export function estimateSize(prompt: Prompt, hit: Entry | undefined, similar: Turn | undefined): number {
  const rest = prompt.weightAt(prompt.length) - prompt.weightAt(hit?.end ?? 0);
  const rate = similar?.weight ? similar.size / similar.weight : TOKENS_PER_WEIGHT * prompt.rules.tokens.ratio;
  return Math.round((hit?.tokens ?? 0) + rest * rate);
}

/** Tests answer with a few fixed tokens, whatever they were sent. Media and server-side compaction also look small. */
export function isMocked({ pass, weight }: Turn, { blocks, rules }: Prompt): boolean {
  if (!pass || pass.cacheRead + pass.cacheWrite > 0 || pass.input > 1000) return false;
  return (
    weight > Math.max(8 * pass.input, rules.minimum) && blocks.every(({ kind }) => kind !== 'other' && kind !== 'media')
  );
}

export function expectedRead(
  turn: Turn,
  prompt: Prompt,
  hit: Entry | undefined,
  link: Link | undefined,
  pairOf: () => Pair | undefined,
): number {
  if (prompt.rules.writes !== 'anywhere') return hit?.tokens ?? 0;
  const rules = prompt.rules.usualStep ? { ...prompt.rules, step: prompt.rules.usualStep } : prompt.rules;
  const whole = hit ? inSteps(hit.tokens, rules, hit.user.pass?.cacheRead) : 0;
  if (!link) return whole;
  const { parent } = link;
  if (!isAlive({ user: parent, lifetimeMs: parent.lifetimeMs }, turn, rules)) return whole;
  if (link.intact)
    return Math.max(whole, link.continues && parent.scope === turn.scope ? withReply(prompt, parent) : 0);

  // An automatic cache also reads up to a change in the middle of what the parent sent.
  const mayGain =
    Math.min(parent.size - whole, prompt.weightAt(prompt.length) - prompt.weightAt(hit?.end ?? 0)) > rules.step;
  const pending = !link.continues && (turn.since(parent.facts.time) ?? Infinity) < USUAL_FIRST_BYTE_MS;
  const pair = mayGain && !pending && !rules.wholeUnits ? pairOf() : undefined;
  if (!pair || (parent.scope !== turn.scope && pair.earlier.keyAt(1) !== prompt.keyAt(1))) return whole;
  const weight = Math.min(
    pair.sharedWeight,
    parent.scope === turn.scope ? Infinity : prompt.weightAt(prompt.historyStart),
  );
  return Math.max(whole, inSteps(Math.round((parent.size * weight) / parent.weight), rules));
}

/** A reply that was cached as it was generated is read too, if it comes back with its thinking. */
function withReply(prompt: Prompt, parent: Turn): number {
  const end = prompt.historyStart + parent.historyBlocks;
  if (!prompt.rules.cachesReply || prompt.blocks[end]?.kind !== 'thinking') return 0;
  if (droppedThinkingAt(prompt, end) !== undefined || droppedThinkingAt(prompt, end + 1) !== undefined) return 0;
  return inSteps(parent.repeatable + (parent.facts.usage?.output ?? 0), prompt.rules);
}

/**
 * A conversation that starts fully cached, though nothing in the log wrote it, shows that the log repeats a run that
 * came just before. While most start that way, the next is expected to.
 */
export class Reruns {
  constructor(
    private readonly memory: Memory,
    private readonly turns: readonly Turn[],
  ) {}

  expectedRead(turn: Turn, prompt: Prompt): number {
    if (turn.continues || prompt.rules.writes !== 'markers' || prompt.breakpoints.length === 0) return 0;
    const host = hashOfHost(turn.facts.route.host);
    const warm = this.turns[this.memory.get(Kind.warmTurn, host)];
    if (
      !warm ||
      this.memory.get(Kind.warmStarts, host) <= 0 ||
      !isAlive({ user: warm, lifetimeMs: warm.lifetimeMs }, turn, prompt.rules)
    )
      return 0;
    const tokens = Math.round((warm.size / warm.weight) * prompt.weightAt(prompt.markedEnd));
    return tokens < prompt.rules.minimum || turn.parent?.staticHash === turn.staticHash ? 0 : tokens;
  }

  observe(turn: Turn, prompt: Prompt, hit: Entry | undefined): void {
    const usage = turn.pass;
    if (
      turn.continues ||
      hit ||
      !usage ||
      prompt.rules.writes !== 'markers' ||
      usage.cacheRead + usage.cacheWrite === 0
    )
      return;
    const host = hashOfHost(turn.facts.route.host);
    const isWarm = usage.cacheWrite === 0 && prompt.markedEnd > prompt.historyStart;
    this.memory.set(
      Kind.warmStarts,
      host,
      Math.max(0, Math.max(0, this.memory.get(Kind.warmStarts, host)) + (isWarm ? 1 : -1)),
    );
    if (isWarm) this.memory.set(Kind.warmTurn, host, turn.index);
  }
}
