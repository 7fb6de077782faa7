import type { Breakpoint, Prompt } from '../../providers/prompt';
import type { Rules } from '../../providers/rules';
import { Kind, type Memory } from '../memory';
import type { Turn } from '../turn';
import { reach } from './look-back';
import { Scale } from './scale';

/** A prefix that a request left in the provider's cache. */
export interface Entry {
  /** Its length in blocks and in tokens. */
  readonly end: number;
  readonly tokens: number;
  /** `tokens` comes from reported usage. */
  readonly exact: boolean;
  readonly lifetimeMs: number;
  /** The request that made it, and the last one that wrote or read it. */
  readonly writer: Turn;
  readonly user: Turn;
}

/** An entry is readable once its writer's response begins, which logs do not record. */
export const USUAL_FIRST_BYTE_MS = 500;

/** The simulator: which prefixes the provider holds, and what a request would read of them. */
export class Cache {
  readonly entries: Entry[] = [];

  constructor(
    private readonly memory: Memory,
    private readonly tipOf: (conversation: number) => Turn | undefined,
  ) {}

  private entryAt(prompt: Prompt, position: number): Entry | undefined {
    const at = this.memory.get(Kind.entry, prompt.keyAt(position));
    return at < 0 ? undefined : this.entries[at];
  }

  /** A read also renews the shorter entries on its prefix. That is worked out only for one that looks expired. */
  private renewed(entry: Entry | undefined, turn: Turn, rules: Rules): Entry | undefined {
    if (!entry || isAlive(entry, turn, rules)) return entry;
    let step = this.tipOf(entry.user.conversation);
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
    for (let position = prompt.length; position > 0; position--) {
      const entry = this.entryAt(prompt, position);
      if (entry) return this.renewed(entry, turn, prompt.rules);
    }
    return undefined;
  }

  /** The entry that the provider would find for this request, among those that end by `limit`. */
  hit(turn: Turn, prompt: Prompt, limit = prompt.length): Entry | undefined {
    const { rules, breakpoints } = prompt;
    if (rules.writes === 'never') return undefined;
    const readable = (position: number) => {
      const entry = position <= limit ? this.renewed(this.entryAt(prompt, position), turn, rules) : undefined;
      return entry && isAlive(entry, turn, rules) && !isPending(entry, turn) ? entry : undefined;
    };
    for (let i = breakpoints.length - 1; i >= 0; i--) {
      const end = breakpoints[i]?.end ?? 0;
      const first = rules.writes === 'anywhere' ? 1 : reach(prompt, end);
      for (let position = end; position >= first; position--) {
        const entry = readable(position);
        if (entry) return entry;
      }
    }
    return rules.writes === 'markers-and-end' ? readable(prompt.historyStart) : undefined;
  }

  /** The token positions of a prompt, fixed by its own usage and by the entries on its prefix. */
  scale(turn: Turn, prompt: Prompt, hit: Entry | undefined): Scale {
    const scale = new Scale(prompt, turn.size);
    const usage = turn.pass;
    const last = prompt.markedEnd;
    const marked = prompt.rules.writes !== 'anywhere';
    if (marked && usage?.cacheWrite) scale.fix(last, usage.cacheRead + usage.cacheWrite);
    if (hit?.exact) scale.fix(hit.end, hit.tokens);
    if (marked) this.fixBreakpoints(scale, prompt, usage?.cacheRead ?? 0, hit);
    // The end of the static part was first estimated in a short prompt, so between closer bounds than now.
    const { parent } = turn;
    if (
      parent?.staticWeight &&
      parent.agent === turn.agent &&
      parent.facts.route.scope === turn.facts.route.scope &&
      (parent.pass || !usage)
    ) {
      scale.fix(prompt.historyStart, Math.round((parent.staticSize * turn.staticWeight) / parent.staticWeight), false);
    }
    return scale;
  }

  private fixBreakpoints(scale: Scale, prompt: Prompt, read: number, hit: Entry | undefined): void {
    const ends = prompt.breakpoints.map((breakpoint) => breakpoint.end);
    for (const end of ends) {
      const entry = this.entryAt(prompt, end);
      if (entry?.exact) scale.fix(end, entry.tokens);
    }
    if (read > 0 && read !== hit?.tokens) {
      // A read ends at a breakpoint, so it fixes the one nearest to it.
      const distance = (end: number) => Math.abs(scale.at(end) - read);
      const nearest = [...ends, hit?.end ?? 0].reduce((best, end) => (distance(end) < distance(best) ? end : best));
      if (distance(nearest) < 0.35 * read) scale.fix(nearest, read);
    } else if (hit && read > 0) scale.fix(hit.end, read);
  }

  /** Writes and refreshes what this request did. */
  record(turn: Turn, prompt: Prompt, scale: Scale, hit: Entry | undefined): void {
    const { rules } = prompt;
    const usage = turn.pass;
    const cached = usage && usage.cacheRead + usage.cacheWrite;
    if (rules.writes === 'never' || (rules.writes === 'markers' && cached === 0 && !usage?.readUnreported)) return;

    const write = (end: number, lifetimeMs: number) => {
      const whole = rules.writes === 'anywhere' && end === prompt.length;
      // A cache that reports its writes, and wrote nothing, holds no more than was read.
      const most =
        rules.writes === 'markers-and-end' && usage?.cacheRead && !usage.cacheWrite ? usage.cacheRead : Infinity;
      const tokens = Math.min(most, whole ? turn.repeatable : scale.at(end));
      const exact = usage !== undefined && (whole || scale.isExact(end));
      if (tokens < rules.minimum && !(exact && cached)) return;
      const at = this.memory.set(Kind.entry, prompt.keyAt(end), this.entries.length);
      const old = at < 0 ? undefined : this.entries[at];
      const alive = old && isAlive(old, turn, rules) ? old : undefined;
      this.entries.push({
        end,
        tokens,
        exact,
        lifetimeMs: Math.max(lifetimeMs, alive?.lifetimeMs ?? 0),
        writer: alive?.writer ?? turn,
        user: turn,
      });
    };
    const breakpoints = writtenAt(turn, prompt);
    if (hit && !breakpoints.some(({ end }) => end === hit.end)) write(hit.end, hit.lifetimeMs);
    for (const breakpoint of breakpoints) write(breakpoint.end, lifetimeOf(breakpoint, turn, rules));
  }
}

function writtenAt(turn: Turn, prompt: Prompt): Breakpoint[] {
  const { rules, breakpoints, historyStart, length } = prompt;
  if (rules.writes === 'anywhere') {
    const marker = breakpoints.at(-1)?.marker ?? 'short';
    const partedFromParent = turn.diverges || (turn.parent !== undefined && !turn.continues);
    const sharesStatic = historyStart > 0 && historyStart < length && (!rules.wholeUnits || partedFromParent);
    return (sharesStatic ? [historyStart, length] : [length]).map((end) => ({ end, marker }));
  }
  // Usage that shows a cache without markers means that a gateway added them.
  const added = breakpoints.length === 0 && (turn.pass?.cacheWrite ?? 0) > 0;
  return added ? [{ end: length, marker: 'short' }] : breakpoints.slice(-4);
}

export function lifetimeOf(breakpoint: Breakpoint | undefined, turn: Turn, rules: Rules): number {
  const usage = turn.pass;
  const long =
    breakpoint?.marker === 'long' || (usage?.longWrite !== undefined && usage.longWrite === usage.cacheWrite);
  return (long && rules.longLifetimeMs) || rules.lifetimeMs;
}

/** An automatic cache has no fixed lifetime. The rules give the least that it lasts, and it often lasts twice that. */
export function isAlive(entry: Pick<Entry, 'user' | 'lifetimeMs'>, turn: Turn, rules: Rules): boolean {
  return (turn.since(entry.user.facts.time) ?? 0) <= entry.lifetimeMs * (rules.writes === 'anywhere' ? 2 : 1);
}

/** Whether the entry's writer may not have answered yet. It has if this request carries its reply. */
export function isPending(
  entry: Pick<Entry, 'writer' | 'tokens'>,
  turn: Turn,
  firstByteMs = USUAL_FIRST_BYTE_MS,
): boolean {
  const { writer } = entry;
  if (writer.conversation === turn.conversation || writer.index > turn.index) return false;
  // Requests captured from a mocked client follow each other within milliseconds, and none is concurrent.
  if (!writer.pass) return false;
  if (writer.pass.cacheRead >= 0.9 * entry.tokens) return false;
  const gap = turn.since(writer.facts.time);
  return gap !== undefined && gap < Math.min(firstByteMs, writer.facts.durationMs ?? Infinity);
}

/**
 * What an automatic cache reads of a shared prefix. Some start their steps at an offset that they do not publish, so
 * an earlier read of the same prefix anchors them.
 */
export function inSteps(tokens: number, rules: Rules, earlierRead = 0): number {
  if (tokens < rules.minimum) return 0;
  const anchor = earlierRead <= tokens ? earlierRead : 0;
  return anchor + Math.floor((tokens - anchor) / rules.step) * rules.step;
}
