import { plainText } from '../../analysis/compare/difference';
import { excerpt } from '../../analysis/compare/text';
import { usageOrPrediction } from '../../analysis/ledger/money';
import type { Turn } from '../../analysis/turn';
import { append } from '../../common/maps';
import { visibleLine } from '../../common/visible';
import type { Summary } from '../summary';
import { reportTotals } from './spend';
import type { ListedConversation } from './types';

/** Each title needs a prompt to be read again, so a longer list has titles only for its first conversations. */
const TITLES = 200;

/** The costliest conversations, and the one with the number `kept` even if it is not among them. */
export function listConversations(
  summary: Summary,
  limit: number,
  kept?: number,
): { total: number; list: ListedConversation[] } {
  const { store, money, ledger } = summary;
  const costs = new Float64Array(summary.openers().length).fill(Number.NaN);
  for (const turn of summary.turns) {
    // An unpriced conversation ranks by its tokens, below the priced ones.
    const cost = money.bill(turn, usageOrPrediction(turn))?.total ?? turn.size / 1e12;
    costs[turn.conversation] = (costs[turn.conversation] || 0) + cost;
  }
  const present = costs.filter((cost) => !Number.isNaN(cost));
  const least = present.sort().at(-limit) ?? 0;
  const chosen = new Map<number, Turn[]>();
  for (const turn of summary.turns)
    if ((costs[turn.conversation] ?? 0) >= least || turn.conversation === kept) append(chosen, turn.conversation, turn);
  const ranked = [...chosen]
    .sort(([a], [b]) => (costs[b] ?? 0) - (costs[a] ?? 0))
    .filter(([id], rank) => rank < limit || id === kept);
  const list = ranked.map(([id, turns], rank): ListedConversation => {
    const first = summary.openers()[id] as Turn;
    return {
      id,
      key: store.index.keyOf(first),
      agent: first.agent,
      title: rank < TITLES || id === kept ? conversationTitle(summary, first) : '',
      model: first.facts.route.model,
      side: summary.isSide(first),
      turns: turns.length,
      totals: reportTotals(turns, ledger, money),
    };
  });
  return { total: present.length, list };
}

function conversationTitle({ store }: Summary, first: Turn): string {
  const asked =
    store.prompts
      .prompt(first)
      ?.blocks.filter(({ role, kind }) => role === 'user' && kind === 'text')
      .slice(0, 8)
      .map(plainText) ?? [];
  // Agents put their own context, in tags, ahead of what the user wrote.
  const text =
    asked.find((one) => !/^\s*(<|# AGENTS)/.test(one.slice(0, 20))) ??
    asked[0] ??
    first.facts.rare?.title ??
    first.facts.conversation ??
    '';
  return visibleLine(excerpt(text.slice(0, 400).trim().replace(/\s+/g, ' '), 80));
}
