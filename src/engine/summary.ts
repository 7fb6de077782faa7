import { LRUCache } from 'lru-cache';
import { sideAgents } from '../analysis/ledger/agents';
import { Ledger } from '../analysis/ledger/ledger';
import type { Money } from '../analysis/ledger/money';
import { variantsOf } from '../analysis/ledger/variants';
import type { ModelNote } from '../analysis/results';
import type { Turn } from '../analysis/turn';
import type { Cause } from '../common/causes';
import { lazily } from '../common/lazily';
import { Conversations } from './reports/conversations';
import { filterTurns, isEmpty } from './reports/filter';
import { listRuns } from './reports/runs';
import { proportions, reportTotals } from './reports/spend';
import type { Filter, LogLine, Run } from './reports/types';
import type { Store } from './store';

/** The figures of some turns in one revision of the analysis, each worked out on first use. */
export class Summary {
  /** None where no turn has a prompt, which spares a long log two passes. */
  private readonly withPrompts: readonly Turn[];
  /** The summaries of the filters that were used last. */
  private readonly parts = new LRUCache<string, Summary>({ max: 8 });
  /** It judges all turns, so that a problem is the same problem under every filter. */
  readonly ledger: Ledger;
  readonly conversations: Conversations = new Conversations(this);

  /** A summary of filtered turns asks the `whole` for what a part cannot tell. */
  constructor(
    readonly store: Store,
    readonly money: Money,
    readonly turns: readonly Turn[] = store.timeline.turns,
    private readonly whole?: Summary,
    private readonly cause?: Cause,
  ) {
    this.withPrompts = store.prompts.hasPrompts ? turns : [];
    this.ledger = whole?.ledger ?? new Ledger(turns, money, store.index.failures);
  }

  filtered(filter: Filter = {}): Summary {
    if (isEmpty(filter)) return this;
    const key = JSON.stringify(filter);
    let part = this.parts.get(key);
    if (!part) {
      const turns = filterTurns(this.turns, filter, this.ledger, this.conversationWithKey(filter.conversation));
      part = new Summary(this.store, this.money, turns, this, filter.cause);
      this.parts.set(key, part);
    }
    return part;
  }

  readonly totals = lazily(() => reportTotals(this.turns, this.ledger, this.money));
  readonly variants = lazily(() => variantsOf(this.withPrompts, this.store.prompts, this.ledger));
  readonly sideAgents = lazily((): Set<number> => this.whole?.sideAgents() ?? sideAgents(this.withPrompts));
  /** The runs that have any of the turns, oldest first. Each is described as a whole. */
  readonly runs = lazily((): Run[] => {
    if (!this.whole) return listRuns(this.ledger, (turn) => this.store.index.originOf(turn).file.path);
    const ids = new Set<string>();
    for (const turn of this.turns) ids.add(this.ledger.runOf(turn));
    return this.whole.runs().filter(({ id }) => ids.has(id));
  });
  /** Reports list requests as the logs do, which is not always in time order. */
  readonly inLogOrder = lazily(() => {
    const { turns } = this;
    const isInOrder = turns.every((turn, at) => turn.id > (turns[at - 1]?.id ?? -1));
    return isInOrder ? turns : turns.toSorted((a, b) => a.id - b.id);
  });

  readonly problems = lazily(() => {
    const inProportion = proportions(this.turns, this.totals());
    return this.ledger
      .problems(this.turns)
      .filter(({ cause }) => this.cause === undefined || cause === this.cause)
      .map((problem) => ({ ...problem, ...inProportion(problem.wastedUsd) }));
  });

  /** In the order of their first turns in the log, so that a model keeps its index as the log grows. */
  readonly models = lazily(() => {
    const notes = new Map<string, ModelNote>();
    // One request can lack a price that the model's others have, as that of a rare service tier.
    const lacksPrices = this.totals().unpricedRequests > 0;
    for (const turn of this.whole ? this.turns : this.store.index.turns) {
      const known = notes.get(turn.facts.route.model);
      if (turn.withdrawn || (known && (!lacksPrices || known.missing || known.selfHosted))) continue;
      const note = this.money.noteOn(turn);
      notes.set(note.name, known ? { ...known, missing: note.missing } : note);
    }
    return [...notes.values()];
  });

  /** The first turn of each conversation, by the conversation's number. */
  readonly openers = lazily((): Turn[] => {
    if (this.whole) return this.whole.openers();
    const openers: Turn[] = [];
    for (const turn of this.turns) openers[turn.conversation] ??= turn;
    return openers;
  });

  /** A conversation's key is that of its first turn. The key still finds it when an earlier turn arrives late. */
  conversationWithKey(key: string | undefined): number | undefined {
    return key === undefined ? undefined : this.store.index.turnWithKey(key)?.conversation;
  }

  logLineOf(turn: Turn): LogLine {
    const { file, line } = this.store.index.originOf(turn);
    return { file: file.path, line };
  }

  isSide(turn: Turn): boolean {
    return turn.facts.rare?.side === true || this.sideAgents().has(turn.agent);
  }
}
