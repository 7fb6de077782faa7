/** The options of the gate, and its verdict in words. */

import type { Gate, GateCheck, GateRules } from '../engine/api';
import { requests } from '../wording/numbers';
import { plural } from './plural';

export interface GateOptions {
  failOnFault?: boolean;
  baseline?: string;
  minHitRatio?: number;
  maxWaste?: number;
}

/** None unless a gate was asked for. */
export function gateRules({ failOnFault, baseline, minHitRatio, maxWaste }: GateOptions): GateRules | undefined {
  const asked = failOnFault || baseline !== undefined || minHitRatio !== undefined || maxWaste !== undefined;
  return asked ? { failOnFault, onlyNew: baseline !== undefined, minHitRatio, maxWaste } : undefined;
}

/** Why the gate passed or failed. */
export function gateReasons({ passed, checks }: Gate): string {
  return checks
    .filter((check) => check.passed === passed)
    .map(checkMessage)
    .join('; ');
}

export function checkMessage(check: GateCheck): string {
  switch (check.kind) {
    case 'gap':
      return {
        'unread-logs': `${plural(check.count, 'log')} could not be read`,
        'unread-lines': `${plural(check.count, 'line')} could not be read`,
        'unread-calls': `${plural(check.count, 'model call')} could not be read`,
        'unlogged-calls': `${plural(check.count, 'model call')} could not be logged`,
        'internal-errors': `Cacheblame failed on ${requests(check.count)}`,
      }[check.gap];
    case 'no-requests':
      return 'there are no requests to check';
    case 'no-evidence':
      return 'the log has no prompts and no cache counts, so no fault can be seen in it';
    case 'faults': {
      const found = check.passed ? 'no faults' : `${plural(check.faults, 'fault')} in ${requests(check.requests)}`;
      return check.accepted > 0 ? `${found}, apart from ${plural(check.accepted, 'accepted problem')}` : found;
    }
    case 'baseline': {
      const { passed, introduced, worse } = check;
      if (passed) return 'no fault is new or worse since the baseline';
      const counts = [introduced && plural(introduced, 'new fault'), worse && plural(worse, 'worse fault')];
      return `${counts.filter(Boolean).join(' and ')} since the baseline`;
    }
    case 'hit-ratio': {
      if (check.ratio === null) return 'the hit ratio is unknown';
      // Rounded down, so that a ratio just short of the minimum never reads as equal to it.
      const got = Math.floor(check.ratio * 1000 + 1e-9) / 10;
      const name = check.predicted ? 'predicted hit ratio' : 'hit ratio';
      return `the ${name} of ${got}% ${check.passed ? 'reaches' : 'is under'} ${limit(check.minimum)}`;
    }
    case 'waste': {
      if (!check.priced) return 'the share of waste is unknown, because a model has no price';
      if (check.share === null) return 'the share of waste is unknown';
      const got = Math.max(0, Math.ceil(check.share * 1000 - 1e-9)) / 10;
      const name = check.predicted ? 'predicted waste' : 'waste';
      return `the ${name} is ${got}% of spend, ${check.passed ? 'within' : 'over'} the budget of ${limit(check.maximum)}`;
    }
  }
}

function limit(ratio: number): string {
  return `${Number((ratio * 100).toPrecision(10))}%`;
}
