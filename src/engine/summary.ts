import { sideAgents } from '../analysis/ledger/agents';
import { plainText } from '../analysis/compare/difference';
import { type Money, usageOrPrediction } from '../analysis/ledger/money';
import { problemsOf } from '../analysis/ledger/problems';
import { excerpt } from '../analysis/compare/text';
import type { Turn } from '../analysis/turn';
import { variantsOf } from '../analysis/ledger/variants';
import { causes } from '../common/causes';
import { lazily } from '../common/lazily';
import { append } from '../common/maps';
import { visibleLine } from '../common/visible';
import type { Conversation, ModelNote, Overview, RowColumn, RowPage } from './api';
import type { Store } from './store';

/** Titles need a prompt re-read each, so a longer list of conversations has them only for its first ones. */
const TITLES = 200;

/** The figures of one revision of the analysis, each worked out on first use. */
export class Summary {
  private readonly turns: readonly Turn[];
  /** None where no turn has a prompt, which spares a long log two passes. */
  private readonly withPrompts: readonly Turn[];

  constructor(
    private readonly store: Store,
    private readonly money: Money,
  ) {
    this.turns = store.timeline.turns;
    this.withPrompts = store.prompts.hasPrompts ? this.turns : [];
  }

  readonly totals = lazily(() => this.money.totals(this.turns));
  readonly problems = lazily(() => problemsOf(this.turns, this.money));
  readonly variants = lazily(() => variantsOf(this.withPrompts, this.store.prompts, this.money));
  readonly sideAgents = lazily(() => sideAgents(this.withPrompts));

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

  latest(): Overview['latest'] {
    const turn = this.turns.findLast((one) => !this.isSide(one)) ?? this.turns.at(-1);
    if (!turn) return undefined;
    const { usage, time, route } = turn.facts;
    // Only a cache with markers promises a lifetime.
    const lasts =
      route.rules.writes !== 'anywhere' && time !== undefined && usage && usage.cacheRead + usage.cacheWrite > 0;
    const hitRatio = turn.pass && usage && !usage.readUnreported ? usage.cacheRead / usage.input : null;
    return { id: turn.id, hitRatio, expiresAt: lasts ? time + turn.lifetimeMs : undefined };
  }

  conversations(limit: number): { total: number; list: Conversation[] } {
    const weights: number[] = [];
    for (const turn of this.turns) {
      // An unpriced conversation ranks by its tokens, below the priced ones.
      weights[turn.conversation] =
        (weights[turn.conversation] ?? 0) + (this.money.bill(turn, usageOrPrediction(turn))?.total ?? turn.size / 1e12);
    }
    const least = Float64Array.from(weights).sort().at(-limit) ?? 0;
    const chosen = new Map<number, Turn[]>();
    for (const turn of this.turns)
      if ((weights[turn.conversation] ?? 0) >= least) append(chosen, turn.conversation, turn);
    const ranked = [...chosen].sort(([a], [b]) => (weights[b] ?? 0) - (weights[a] ?? 0)).slice(0, limit);
    const list = ranked.map(([id, turns], rank): Conversation => {
      const first = turns[0] as Turn;
      const title = rank < TITLES ? this.titleOf(first) : '';
      return {
        id,
        agent: first.agent,
        title,
        model: first.facts.route.model,
        side: this.isSide(first),
        turns: turns.length,
        totals: this.money.totals(turns),
      };
    });
    return { total: weights.length, list };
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
      mark: obstacle ? (obstacle.severity === 'fault' ? 3 : 2) : Number(turn?.diverges),
    };
  }
}
