import { LRUCache } from 'lru-cache';
import { sideAgents } from '../analysis/ledger/agents';
import { plainText } from '../analysis/compare/difference';
import { type Money, usageOrPrediction } from '../analysis/ledger/money';
import { problemsOf } from '../analysis/ledger/problems';
import { excerpt } from '../analysis/compare/text';
import type { Turn } from '../analysis/turn';
import { variantsOf } from '../analysis/ledger/variants';
import { type Cause, causes } from '../common/causes';
import { lazily } from '../common/lazily';
import { append } from '../common/maps';
import { Mark } from './reports/marks';
import { visibleLine } from '../common/visible';
import { wasteOf } from '../providers/prices';
import type { Filter, LatestTurn, ListedConversation, LogLine, ModelNote, Overview, RowColumn, RowPage } from './api';
import { filterTurns, isEmpty } from './reports/filter';
import { listRuns } from './reports/runs';
import { proportions, reportTotals } from './reports/spend';
import type { Store } from './store';

/** Titles need a prompt re-read each, so a longer list of conversations has them only for its first ones. */
const TITLES = 200;

/** The figures of some turns in one revision of the analysis, each worked out on first use. */
export class Summary {
  /** None where no turn has a prompt, which spares a long log two passes. */
  private readonly withPrompts: readonly Turn[];
  private readonly parts = lazily(() => new LRUCache<string, Summary>({ max: 8 }));

  /** A summary of filtered turns asks the `whole` for what a part cannot tell. */
  constructor(
    private readonly store: Store,
    private readonly money: Money,
    readonly turns: readonly Turn[] = store.timeline.turns,
    private readonly whole?: Summary,
    private readonly cause?: Cause,
  ) {
    this.withPrompts = store.prompts.hasPrompts ? turns : [];
  }

  filtered(filter: Filter = {}): Summary {
    if (isEmpty(filter)) return this;
    const key = JSON.stringify(filter);
    let part = this.parts().get(key);
    if (!part) {
      const turns = filterTurns(this.turns, filter, this.conversationWithKey(filter.conversation));
      part = new Summary(this.store, this.money, turns, this, filter.cause);
      this.parts().set(key, part);
    }
    return part;
  }

  readonly totals = lazily(() => reportTotals(this.turns, this.money));
  readonly variants = lazily(() => variantsOf(this.withPrompts, this.store.prompts, this.money));
  readonly sideAgents = lazily((): Set<number> => this.whole?.sideAgents() ?? sideAgents(this.withPrompts));
  readonly runs = lazily(() => listRuns(this.turns, (turn) => this.store.index.originOf(turn).file.path));

  readonly problems = lazily(() => {
    const inProportion = proportions(this.turns, this.totals());
    return problemsOf(this.turns, this.money)
      .filter(({ cause }) => this.cause === undefined || cause === this.cause)
      .map((problem) => ({ ...problem, ...inProportion(problem.wastedUsd) }));
  });

  readonly choices = lazily((): Overview['choices'] => ({
    models: [...new Set(this.turns.map((turn) => turn.facts.route.model))],
    causes: [...new Set(this.problems().map(({ cause }) => cause))],
  }));

  /** The first turn of each conversation, by the conversation's number. */
  private readonly openers = lazily((): Turn[] => {
    if (this.whole) return this.whole.openers();
    const openers: Turn[] = [];
    for (const turn of this.turns) openers[turn.conversation] ??= turn;
    return openers;
  });

  logLineOf(turn: Turn): LogLine {
    const { file, line } = this.store.index.originOf(turn);
    return { file: file.path, line };
  }

  /** A conversation's key is that of its first turn. The key still finds it when an earlier turn arrives late. */
  conversationWithKey(key: string | undefined): number | undefined {
    return key === undefined ? undefined : this.store.index.turnWithKey(key)?.conversation;
  }

  /** In the order of their first turns in the log, so that a model keeps its index as the log grows. */
  readonly models = lazily((): ModelNote[] => {
    const notes = new Map<string, ModelNote>();
    for (const turn of this.store.index.turns) {
      const { model, rules } = turn.facts.route;
      if (!turn.withdrawn && !notes.has(model))
        notes.set(model, {
          name: model,
          priced: this.money.rates(turn) !== undefined,
          assumed: rules.assumed === true,
        });
    }
    return [...notes.values()];
  });

  isSide(turn: Turn): boolean {
    return turn.facts.rare?.side === true || this.sideAgents().has(turn.agent);
  }

  latest(): LatestTurn | undefined {
    const turn = this.turns.findLast((one) => !this.isSide(one)) ?? this.turns.at(-1);
    if (!turn) return undefined;
    const { usage, time, route } = turn.facts;
    // Only a cache with markers promises a lifetime.
    const lasts =
      route.rules.writes !== 'anywhere' && time !== undefined && usage && usage.cacheRead + usage.cacheWrite > 0;
    const hitRatio = turn.pass && usage && !usage.readUnreported ? usage.cacheRead / usage.input : null;
    const seen = usageOrPrediction(turn);
    const writes = route.rules.writes !== 'anywhere';
    const coldTokens = writes ? seen.cacheRead + seen.cacheWrite : turn.size >= route.rules.minimum ? turn.size : 0;
    const longWrite = turn.lifetimeMs === route.rules.longLifetimeMs ? coldTokens : 0;
    const rates = this.money.rates(turn);
    const coldUsd = rates
      ? wasteOf(coldTokens, { ...seen, cacheWrite: writes ? coldTokens : 0, longWrite: writes ? longWrite : 0 }, rates)
      : null;
    return { id: turn.id, hitRatio, expiresAt: lasts ? time + turn.lifetimeMs : undefined, coldTokens, coldUsd };
  }

  /** The costliest conversations, and the one with the number `kept` even if it is not among them. */
  conversations(limit: number, kept?: number): { total: number; list: ListedConversation[] } {
    const weights: number[] = [];
    for (const turn of this.turns) {
      // An unpriced conversation ranks by its tokens, below the priced ones.
      weights[turn.conversation] =
        (weights[turn.conversation] ?? 0) + (this.money.bill(turn, usageOrPrediction(turn))?.total ?? turn.size / 1e12);
    }
    const present = Float64Array.from(weights.filter(() => true));
    const least = present.sort().at(-limit) ?? 0;
    const chosen = new Map<number, Turn[]>();
    for (const turn of this.turns)
      if ((weights[turn.conversation] ?? 0) >= least || turn.conversation === kept)
        append(chosen, turn.conversation, turn);
    const ranked = [...chosen]
      .sort(([a], [b]) => (weights[b] ?? 0) - (weights[a] ?? 0))
      .filter(([id], rank) => rank < limit || id === kept);
    const list = ranked.map(([id, turns], rank): ListedConversation => {
      const first = this.openers()[id] as Turn;
      return {
        id,
        key: this.store.index.keyOf(first),
        agent: first.agent,
        title: rank < TITLES || id === kept ? this.titleOf(first) : '',
        model: first.facts.route.model,
        side: this.isSide(first),
        turns: turns.length,
        totals: this.money.totals(turns),
      };
    });
    return { total: present.length, list };
  }

  private titleOf(turn: Turn): string {
    const asked =
      this.store.prompts
        .prompt(turn)
        ?.blocks.filter(({ role, kind }) => role === 'user' && kind === 'text')
        .slice(0, 8)
        .map(plainText) ?? [];
    // Agents put their own context, in tags, ahead of what the user wrote.
    const text =
      asked.find((one) => !/^\s*(<|# AGENTS)/.test(one.slice(0, 20))) ??
      asked[0] ??
      turn.facts.rare?.title ??
      turn.facts.conversation ??
      '';
    return visibleLine(excerpt(text.slice(0, 400).trim().replace(/\s+/g, ' '), 80));
  }

  rows(from: number, limit: number): RowPage['columns'] {
    const turns = this.turns.slice(from, from + limit);
    const models = new Map(this.models().map(({ name }, index) => [name, index]));
    const columns = {} as RowPage['columns'];
    const blank = this.rowOf(undefined, models);
    const names = Object.keys(blank) as RowColumn[];
    for (const name of names) columns[name] = new Float64Array(turns.length);
    turns.forEach((turn, index) => {
      const row = this.rowOf(turn, models);
      for (const name of names) columns[name][index] = row[name] ?? Number.NaN;
    });
    return columns;
  }

  private rowOf(turn: Turn | undefined, models: Map<string, number>): Record<RowColumn, number | null | undefined> {
    const usage = turn && usageOrPrediction(turn);
    const bill = turn && usage && this.money.bill(turn, usage);
    const verdict = turn?.verdict;
    const obstacle = verdict?.obstacles[0];

    return {
      id: turn?.id,
      time: turn?.facts.time,
      lifetimeMs: turn?.lifetimeMs,
      conversation: turn?.conversation,
      agent: turn?.agent,
      side: Number(turn && this.isSide(turn)),
      model: models.get(turn?.facts.route.model ?? ''),
      input: usage?.input,
      cacheRead: usage?.readUnreported ? undefined : usage?.cacheRead,
      cacheWrite: usage?.cacheWrite,
      output: turn?.facts.usage?.output,
      predicted: Number(usage !== turn?.facts.usage),
      readUsd: bill?.read,
      writeUsd: bill?.write,
      uncachedUsd: bill?.uncached,
      outputUsd: bill?.output,
      wastedUsd: turn && this.money.waste(turn),
      lostTokens: verdict ? verdict.ideal - verdict.read : 0,
      cause: obstacle ? causes.indexOf(obstacle.cause) : -1,
      mark: obstacle ? Mark[obstacle.severity] : turn?.diverges ? Mark.divergence : Mark.none,
    };
  }
}
