import type { Call, Usage } from '../providers/call';

/** What tells whether two spans describe one call. */
export interface SpanIdentity {
  /** The library that wrote the span. One library never writes two spans side by side for one call. */
  library: string;
  trace: string;
  parent: string | undefined;
  hasPrompt: boolean;
}

interface Seen extends SpanIdentity {
  key: string;
  start: number;
  end: number;
  /** The libraries that have described this call so far. */
  libraries: string[];
}

/**
 * Finds the spans that two libraries wrote for one call, such as an SDK's own span beside OpenInference's. They may be
 * in different traces and share no id, but they have the same counts and end together. Such twins get one key, so the
 * call counts once and has the prompt of whichever span kept it.
 */
export class SpanTwins {
  /** By counts, and by the second in which the span ended. */
  private readonly seen = new Map<string, Seen[]>();

  /** The key of the call's twin or, where it has none, its own. */
  keyOf(call: Call & { key: string; usage: Usage }, span: SpanIdentity): string {
    const { key, usage, time: start, endTime: end } = call;
    if (start === undefined || end === undefined) return key;
    const second = Math.floor(end / 1000);
    const bucket = (at: number) => `${usage.input}/${usage.output}/${at}`;
    const twin = [second, second - 1, second + 1]
      .flatMap((at) => this.seen.get(bucket(at)) ?? [])
      .find((other) => other.start <= end && start <= other.end && mayBeTwins(other, span));
    if (twin) {
      twin.libraries.push(span.library);
      return twin.key;
    }
    const others = this.seen.get(bucket(second)) ?? [];
    others.push({ ...span, key, start, end, libraries: [span.library] });
    this.seen.set(bucket(second), others);
    return key;
  }
}

function mayBeTwins(seen: Seen, span: SpanIdentity): boolean {
  // Where both have a prompt and one may be inside the other, the inner span wins, as it is nearer to the wire.
  const mayNest = seen.trace === span.trace && seen.parent !== span.parent;
  return !seen.libraries.includes(span.library) && !(mayNest && seen.hasPrompt && span.hasPrompt);
}
