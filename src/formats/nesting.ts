import type { Place } from '../log/types';
import type { Call } from '../providers/call';
import type { Output } from './types';

/**
 * Counts the innermost of nested spans. A framework's span repeats or sums the usage of those inside it, and spans
 * come in any order, so calls are held until the reader has caught up.
 */
export class InnermostCalls {
  private readonly parents = new Map<string, string>();
  /** The spans that have a call somewhere inside. */
  private readonly outer = new Set<string>();
  /** The keys of the calls that were passed on, by span. */
  private readonly given = new Map<string, string | undefined>();
  private held: { id: string; call: Call; place: Place; part: number }[] = [];

  constructor(private readonly out: Output) {}

  /** Every span is added, with a call or not. A call must hold no text, so its body goes in `loadRequest`. */
  add(id: string, parent: string | undefined, call: Call | undefined, place: Place, part = 0): void {
    if (parent !== undefined && parent !== id) this.parents.set(id, parent);
    if (call) this.held.push({ id, call, place, part });
    if (!call?.usage && !this.outer.has(id)) return;
    for (let up = this.parents.get(id); up !== undefined && !this.outer.has(up); up = this.parents.get(up)) {
      this.outer.add(up);
      // The outer span came first and is already counted, so this call takes its place.
      if (call && this.given.has(up)) call.key = this.given.get(up);
    }
  }

  flush(): void {
    for (const { id, call, place, part } of this.held.splice(0)) {
      if (this.outer.has(id)) continue;
      call.key = this.given.get(id) ?? call.key;
      this.given.set(id, call.key);
      this.out.call(call, place, part);
    }
  }
}
