import { isSameJson } from '../../common/json';
import type { Verdict } from '../verdict';

/** A log may hold a million misses that are all alike. Each verdict shares what it can with the one before, to save memory. */
export class VerdictSharing {
  private last: Verdict['obstacles'] | undefined;

  share(verdict: Verdict | undefined): Verdict | undefined {
    if (!verdict) return undefined;
    const [was, is] = [this.last?.[0], verdict.obstacles[0]];
    if (this.last && is.cause === 'unknown' && isSameJson(this.last, verdict.obstacles)) verdict.obstacles = this.last;
    // Equal strings are separate copies until one takes the place of the other.
    if (was?.path && was.path === is.path) is.path = was.path;
    if (was?.evidence.lead && was.evidence.lead === is.evidence.lead) is.evidence.lead = was.evidence.lead;
    this.last = verdict.obstacles;
    return verdict;
  }
}
