import { plainText } from '../analysis/compare/difference';
import { cacheable, scaleOf, surviving } from '../analysis/cache/edit-cost';
import type { Money } from '../analysis/ledger/money';
import { Pair } from '../analysis/compare/pair';
import type { Ledger } from '../analysis/ledger/ledger';
import { cacheModelOf } from '../analysis/cache/models';
import { excerpt } from '../analysis/compare/text';
import type { Turn } from '../analysis/turn';
import { visibleLine } from '../common/visible';
import { nameOf } from '../providers/block';
import type { Divergence, MapBlock, PromptDiff, PromptMap, TurnDetail } from './inspection';
import { changeFor, diffSides } from './diff';
import type { Store } from './store';

/** How many of an agent's variants are compared to find where its static text ends. */
const VARIANTS = 8;

/** Answers questions about one turn, reading its text again. */
export class Inspector {
  constructor(
    private readonly store: Store,
    private readonly money: Money,
    private readonly ledger: Ledger,
  ) {}

  detail(turn: Turn, against?: Turn, problem?: string): TurnDetail {
    const { usage, time, route, rare } = turn.facts;
    const origin = this.store.index.originOf(turn);
    const bill = usage && this.money.bill(turn, usage);
    const finding = !against || against === turn.parent ? this.ledger.finding(turn, problem) : undefined;
    return {
      id: turn.id,
      index: turn.index,
      file: origin?.file.path ?? '',
      line: origin?.line ?? 0,
      time,
      model: route.model,
      conversation: turn.conversation,
      parent: turn.parent?.id,
      hasPrompt: turn.hasPrompt,
      usage: usage ?? null,
      expectedRead: turn.expectedRead ?? null,
      estimatedInput: turn.pass ? undefined : turn.size,
      costUsd: bill?.total ?? null,
      uncachedCostUsd: bill?.withoutCache ?? null,
      finding,
      divergence: divergenceOf(finding) ?? divergenceOf(this.parting(turn, against, problem)?.described),
      providerReason: rare?.missReason,
    };
  }

  diff(chosen: Turn, against: Turn | undefined, problem: string | undefined): PromptDiff | undefined {
    const [other, turn] =
      against && against.index > chosen.index ? [chosen, against] : [against ?? chosen.parent, chosen];
    const pair = other && Pair.of(turn, this.store.prompts, other);
    if (!pair) return undefined;
    const obstacle = other === turn.parent ? this.ledger.obstacle(turn, problem) : undefined;
    const setting = obstacle?.path === undefined ? obstacle?.evidence.name : undefined;
    const change = changeFor(pair, obstacle) ?? (setting === undefined ? pair.changes[0] : undefined);
    const [before, after] = diffSides(pair, [other, turn], change, setting);

    const finding = obstacle && this.ledger.finding(turn, problem);
    const { cache } = this.store.timeline;
    const scale = scaleOf(turn, pair.later, cache);
    const kept = change ? surviving(turn, pair.later, cache, scale, change.position, change.weight) : Infinity;
    const reusable = Math.min(scale.atWeight(pair.reusableWeight()), cacheable(turn, pair.later, cache, scale));
    const read = other === turn.parent ? turn.pass?.cacheRead : undefined;
    return {
      before,
      after,
      divergence: divergenceOf(change && pair.describe(change)) ?? divergenceOf(obstacle),
      finding,
      lostTokens: finding?.lostTokens ?? (change ? Math.max(0, reusable - (read ?? kept)) : 0),
    };
  }

  map(turn: Turn, against?: Turn, problem?: string): PromptMap | undefined {
    const prompt = this.store.prompts.prompt(turn);
    if (!prompt) return undefined;
    const scale = scaleOf(turn, prompt, this.store.timeline.cache);
    const marked = new Set(cacheModelOf(prompt.rules).usesBreakpoints ? prompt.breakpoints.map(({ end }) => end) : []);
    const pointers = prompt.pointers();
    const blocks = prompt.blocks.map((block, i): MapBlock => {
      const label =
        block.kind === 'tool' || block.kind === 'call'
          ? nameOf(block)
          : plainText(block).slice(0, 200).trim().replace(/\s+/g, ' ');
      const start = scale.at(i);
      return {
        path: pointers[i] ?? '',
        tier: prompt.tierOf(i),
        role: block.role,
        label: visibleLine(excerpt(label)),
        start,
        tokens: scale.at(i + 1) - start,
        breakpoint: marked.has(i + 1),
      };
    });
    const change = this.parting(turn, against, problem)?.change;
    const { usage } = turn.facts;
    const staticWeight = this.staticWeight(turn);
    return {
      blocks,
      total: turn.size,
      read: turn.pass && !usage?.readUnreported ? turn.pass.cacheRead : null,
      divergence: change && scale.atWeight(change.weight),
      staticEnd:
        staticWeight === undefined
          ? undefined
          : scale.atWeight(Math.min(staticWeight, prompt.weightAt(prompt.historyStart))),
    };
  }

  /** Where a prompt first differs from a chosen one, or where it diverges from its parent's. */
  private parting(turn: Turn, against: Turn | undefined, problem: string | undefined) {
    const pair = against || turn.diverges ? Pair.of(turn, this.store.prompts, against) : undefined;
    if (!pair) return undefined;
    const obstacle = problem === undefined ? undefined : this.ledger.obstacle(turn, problem);
    const change = against ? pair.changes[0] : ((obstacle && changeFor(pair, obstacle)) ?? pair.divergences[0]);
    return change && { change, described: pair.describe(change) };
  }

  /** The weight that this prompt shares with every variant of its agent's. Unknown if it is the agent's only request. */
  private staticWeight(turn: Turn): number | undefined {
    const others = this.store.timeline.turns.filter(
      (other) => other.agent === turn.agent && other !== turn && other.hasPrompt,
    );
    if (others.length === 0) return undefined;
    const variants = [...new Map(others.map((other) => [other.staticHash, other])).values()].filter(
      (other) => other.staticHash !== turn.staticHash,
    );
    const step = Math.ceil(variants.length / VARIANTS);
    return Math.min(
      ...variants
        .filter((_, i) => i % step === 0)
        .map((other) => Pair.of(turn, this.store.prompts, other)?.sharedWeight ?? Infinity),
    );
  }
}

function divergenceOf(found: Partial<Divergence> | undefined): Divergence | undefined {
  return found?.path === undefined ? undefined : { path: found.path, byte: found.byte, evidence: found.evidence ?? {} };
}
