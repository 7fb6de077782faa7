import { chain } from '../../common/hash';
import type { Prompt } from '../../providers/prompt';
import type { Rules } from '../../providers/rules';
import type { KnownTurns } from '../lineage/known-turns';
import type { Memory, MemoryTable } from '../memory';
import type { Turn } from '../turn';
import { type Entry, isPending, lifetimeOf } from './entry';
import { cacheModelOf } from './models';
import { Scale } from './scale';

/** A read fixes the nearest breakpoint's position, if our estimate of that position is within this share of the read. */
const POSITION_ERROR = 0.35;

/** The simulator: which prefixes the providers hold, and what a request would read of them. */
export class Cache {
  readonly entries: Entry[] = [];
  /** Indexes into `entries`, by cache key. */
  private readonly byKey: MemoryTable;
  /** The static prefixes, with their settings, after which any history has been cached. */
  private readonly withHistory: MemoryTable;

  constructor(
    memory: Memory,
    private readonly known: KnownTurns,
  ) {
    this.byKey = memory.table();
    this.withHistory = memory.table();
  }

  /** Each run is judged on a cold cache of its own. What an earlier run left behind says nothing of this run's code. */
  private keyAt(turn: Turn, prompt: Prompt, position: number): number {
    const key = prompt.keyAt(position);
    return turn.facts.run ? chain(this.known.runKey(turn), key) : key;
  }

  /** The last position that can have an entry. After a new static prefix, a long history need not be searched. */
  private lastCached(prompt: Prompt): number {
    return this.withHistory.get(chain(prompt.scope, prompt.staticHash)) ? prompt.length : prompt.historyStart;
  }

  private entryAt(turn: Turn, prompt: Prompt, position: number): Entry | undefined {
    const index = this.byKey.get(this.keyAt(turn, prompt, position));
    return index === undefined ? undefined : this.entries[index];
  }

  /** A read also renews the shorter entries on its prefix. That is worked out only for one that looks expired. */
  private renewed(entry: Entry | undefined, turn: Turn, rules: Rules): Entry | undefined {
    if (!entry || isAlive(entry, turn, rules)) return entry;
    let step = this.known.tipOf(entry.user.conversation);
    let user = step;
    if (!user || !isAlive({ user, lifetimeMs: entry.lifetimeMs }, turn, rules)) return entry;
    for (; step && step.index > entry.user.index; step = step.parent) {
      const read = step.pass?.cacheRead ?? step.expectedRead ?? 0;
      if (step.diverges || step.index > turn.index || read < entry.tokens) user = step.parent;
    }
    return user && step === entry.user ? { ...entry, user } : entry;
  }

  /** The longest entry on this prompt's prefix, even if it has expired or is out of reach. */
  longest(turn: Turn, prompt: Prompt): Entry | undefined {
    for (let position = this.lastCached(prompt); position > 0; position--) {
      const entry = this.entryAt(turn, prompt, position);
      if (entry) return this.renewed(entry, turn, prompt.rules);
    }
    return undefined;
  }

  /** The entry that the provider would find for this request, among those that end by `limit`. */
  hit(turn: Turn, prompt: Prompt, limit = prompt.length): Entry | undefined {
    const { rules } = prompt;
    const model = cacheModelOf(rules);
    if (model.needsBreakpoint && prompt.breakpoints.length === 0) return undefined;
    const last = Math.min(limit, this.lastCached(prompt));
    const readableAt = (position: number) => {
      const entry = position <= last ? this.renewed(this.entryAt(turn, prompt, position), turn, rules) : undefined;
      return entry && isAlive(entry, turn, rules) && !isPending(entry, turn) ? entry : undefined;
    };
    return model.find(prompt, readableAt, last);
  }

  /** The token positions of a prompt, fixed by its own usage and by the entries on its prefix. */
  scale(turn: Turn, prompt: Prompt, hit: Entry | undefined): Scale {
    const scale = new Scale(prompt, turn.size);
    const { pass: usage, parent, shape } = turn;
    const { usesBreakpoints } = cacheModelOf(prompt.rules);
    if (usesBreakpoints && usage?.cacheWrite) scale.fix(prompt.lastBreakpoint, usage.cacheRead + usage.cacheWrite);
    if (hit?.exact) scale.fix(hit.end, hit.tokens);
    if (usesBreakpoints) this.fixBreakpoints(scale, turn, prompt, hit);
    // The end of the static part was first estimated in a short prompt, so between closer bounds than now.
    const isLikeParent = parent?.agent === turn.agent && parent.facts.route.scope === turn.facts.route.scope;
    if (isLikeParent && parent.shape.staticWeight && (parent.pass || !usage)) {
      const tokens = (parent.shape.staticSize * shape.staticWeight) / parent.shape.staticWeight;
      scale.fix(prompt.historyStart, Math.round(tokens), false);
    }
    return scale;
  }

  private fixBreakpoints(scale: Scale, turn: Turn, prompt: Prompt, hit: Entry | undefined): void {
    const read = turn.pass?.cacheRead ?? 0;
    const ends = prompt.breakpoints.map((breakpoint) => breakpoint.end);
    for (const end of ends) {
      const entry = this.entryAt(turn, prompt, end);
      if (entry?.exact) scale.fix(end, entry.tokens);
    }
    if (read > 0 && read !== hit?.tokens) {
      // A read ends at a breakpoint, so it fixes the one nearest to it.
      const distance = (end: number) => Math.abs(scale.at(end) - read);
      const nearest = [...ends, hit?.end ?? 0].reduce((best, end) => (distance(end) < distance(best) ? end : best));
      if (distance(nearest) < POSITION_ERROR * read) scale.fix(nearest, read);
    } else if (hit && read > 0) scale.fix(hit.end, read);
  }

  /** Writes and renews what this request did. */
  record(turn: Turn, prompt: Prompt, scale: Scale, hit: Entry | undefined): void {
    const { rules } = prompt;
    const usage = turn.pass;
    const showsCaching = usage !== undefined && usage.cacheRead + usage.cacheWrite > 0;
    for (const { end, lifetime, tokens, exact } of cacheModelOf(rules).writes(turn, prompt, scale, hit)) {
      if (tokens < rules.minimum && !(exact && showsCaching)) continue;
      if (end > prompt.historyStart) this.withHistory.set(chain(prompt.scope, prompt.staticHash), 1);
      const replaced = this.byKey.set(this.keyAt(turn, prompt, end), this.entries.length);
      const old = end === hit?.end ? hit : replaced === undefined ? undefined : this.entries[replaced];
      const alive = old && isAlive(old, turn, rules) ? old : undefined;
      const lifetimeMs = Math.max(lifetimeOf(lifetime, turn, rules), alive?.lifetimeMs ?? 0);
      this.entries.push({ end, tokens, exact, lifetimeMs, writer: alive?.writer ?? turn, user: turn });
    }
  }
}

export function isAlive({ user, lifetimeMs }: Pick<Entry, 'user' | 'lifetimeMs'>, turn: Turn, rules: Rules): boolean {
  return cacheModelOf(rules).survives(turn.since(user) ?? 0, lifetimeMs, rules);
}

/** What a turn left for the next one to read, going by its usage alone. */
export function leftInCache({ pass, facts: { route } }: Turn): number {
  return pass ? cacheModelOf(route.rules).leftBy(pass, route.rules) : 0;
}
