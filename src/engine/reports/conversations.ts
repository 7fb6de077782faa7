import { plainText } from '../../analysis/compare/difference';
import { excerpt } from '../../analysis/compare/text';
import type { Ledger } from '../../analysis/ledger/ledger';
import { type Money, usageOrPrediction } from '../../analysis/ledger/money';
import type { Turn } from '../../analysis/turn';
import { lazily } from '../../common/lazily';
import { visibleLine } from '../../common/visible';
import type { Store } from '../store';
import { reportTotals } from './spend';
import type { ListedConversation, Page } from './types';

/** Each title needs a prompt to be read again, so a longer list has titles only for its first conversations. */
const TITLES = 200;

interface Figures {
  store: Store;
  money: Money;
  ledger: Ledger;
  turns: readonly Turn[];
  /** The first turn of each conversation, by the conversation's number, whatever the filter. */
  openers(): Turn[];
  isSide(turn: Turn): boolean;
}

/** The conversations of some turns, the costliest first. */
export class Conversations {
  constructor(private readonly figures: Figures) {}

  /** By conversation number. NaN for a conversation that has none of the turns. */
  private readonly costs = lazily(() => {
    const { turns, money } = this.figures;
    const costs = new Float64Array(this.figures.openers().length).fill(Number.NaN);
    for (const turn of turns) {
      // An unpriced conversation ranks by its tokens, below the priced ones.
      const cost = money.bill(turn, usageOrPrediction(turn))?.total ?? turn.size / 1e12;
      costs[turn.conversation] = (costs[turn.conversation] || 0) + cost;
    }
    return costs;
  });

  private readonly sortedCosts = lazily(() =>
    this.costs()
      .filter((cost) => !Number.isNaN(cost))
      .sort(),
  );
  private readonly wholeRanking = lazily(() => this.ranking(Infinity));

  /** A page of them, and the one with the number `kept` even if it is not on that page. */
  list({ from, limit }: Page, kept?: number): { total: number; list: ListedConversation[] } {
    const { store, money, ledger, turns: allTurns } = this.figures;
    const ids = (from === 0 ? this.ranking(limit) : this.wholeRanking()).slice(from, from + limit);
    if (kept !== undefined && !ids.includes(kept)) ids.push(kept);
    const chosen = new Map(ids.map((id): [number, Turn[]] => [id, []]));
    for (const turn of allTurns) chosen.get(turn.conversation)?.push(turn);
    const list = [...chosen].map(([id, turns], at): ListedConversation => {
      const first = this.figures.openers()[id] as Turn;
      return {
        id,
        key: store.index.keyOf(first),
        agent: first.agent,
        title: from + at < TITLES || id === kept ? conversationTitle(store, first) : '',
        model: first.facts.route.model,
        side: this.figures.isSide(first),
        turns: turns.length,
        totals: reportTotals(turns, ledger, money),
      };
    });
    return { total: this.sortedCosts().length, list };
  }

  /** The numbers of at least the `count` costliest. Sorting only those spares a long log most of the work. */
  private ranking(count: number): number[] {
    const [costs, least] = [this.costs(), this.sortedCosts().at(-count) ?? -Infinity];
    const ids: number[] = [];
    costs.forEach((cost, id) => cost >= least && ids.push(id));
    return ids.sort((a, b) => (costs[b] as number) - (costs[a] as number));
  }
}

function conversationTitle(store: Store, first: Turn): string {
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
