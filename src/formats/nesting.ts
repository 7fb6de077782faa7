import type { Place } from '../log/types';
import type { Call } from '../providers/call';
import type { Output } from './types';

/**
 * Counts the innermost of nested spans. A framework's span repeats or sums the usage of those inside it, and spans
 * come in any order, so a call is withdrawn when another turns out to be inside it.
 */
export class InnermostCalls {
  private readonly parents = new Map<string, string>();
  /** The spans that have a call somewhere inside. */
  private readonly outer = new Set<string>();
  /** The keys of the calls that count, by span, and how many spans stand for each. */
  private readonly keys = new Map<string, string>();
  private readonly spans = new Map<string, number>();

  constructor(private readonly out: Output) {}

  /** Every span is added, with a call or not. */
  add(id: string, parent: string | undefined, call: Call | undefined, place: Place, part = 0): void {
    const { parents, outer, keys } = this;
    if (parent !== undefined && parent !== id) parents.set(id, parent);
    const key = call && (keys.get(id) ?? call.key ?? id);
    if (key !== undefined && !outer.has(id) && !keys.has(id)) {
      keys.set(id, key);
      this.count(key, 1);
    }
    if (call?.usage || outer.has(id))
      for (let up = parents.get(id); up !== undefined && !outer.has(up); up = parents.get(up)) this.enclose(up);
    // An outer span that has the key of an inner one describes the same call, and may add the prompt.
    if (!call || key === undefined || !this.spans.get(key)) return;
    call.key = key;
    this.out.call(call, place, part);
  }

  private enclose(id: string): void {
    this.outer.add(id);
    const key = this.keys.get(id);
    if (key !== undefined && this.count(key, -1) === 0) this.out.withdraw(key);
  }

  private count(key: string, change: number): number {
    const count = (this.spans.get(key) ?? 0) + change;
    this.spans.set(key, count);
    return count;
  }
}
