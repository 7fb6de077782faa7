import type { Turn } from '../turn';

/** A conversation that is under this share of another's size is minor beside that one. */
const MINOR = 0.25;

interface AgentSpan {
  agent: number;
  first: number;
  last: number;
  size: number;
}

/**
 * The agents that work for another: subagents, title writers and the like. Most of their conversations begin and end
 * within one of another agent, or they are small one-off calls beside an agent that holds conversations.
 */
export function sideAgents(turns: readonly Turn[]): Set<number> {
  const spans: AgentSpan[] = [];
  for (const { conversation, agent, index, size, hasPrompt } of turns) {
    // A log without prompts says itself which calls are side calls.
    if (!hasPrompt) continue;
    const span = (spans[conversation] ??= { agent, first: index, last: index, size });
    span.last = index;
    span.size = Math.max(span.size, size);
  }
  const votes: number[] = [];
  let largest: AgentSpan | undefined;
  spans.forEach((span) => {
    if (span.last > span.first && span.size > (largest?.size ?? 0)) largest = span;
  });
  if (!largest) return new Set();
  const main = largest;
  let outer: AgentSpan | undefined;
  spans.forEach((span) => {
    const nested =
      outer !== undefined && outer.agent !== span.agent && outer.last > span.last && outer.size > span.size * MINOR;
    const minor = span.first === span.last && span.agent !== main.agent && span.size < main.size * MINOR;
    votes[span.agent] = (votes[span.agent] ?? 0) + (nested || minor ? 1 : -1);
    if (span.last > (outer?.last ?? -1)) outer = span;
  });
  const side = new Set<number>();
  votes.forEach((vote, agent) => vote > 0 && side.add(agent));
  return side;
}
