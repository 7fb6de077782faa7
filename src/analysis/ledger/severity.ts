/** A fault is a miss whose fix pays. That is judged for a problem as a whole, in each run. */

import type { NoteReason } from '../results';
import { BULK_SHARE, LARGE_LOSS, RECURRENCES, REQUESTS_PER_TRIM, WORTHWHILE_SHARE } from '../thresholds';
import type { Group } from './grouping';
import { measured, type Occurrence, type Ruling } from './occurrence';
import { hasCost, type WhatIfs } from './what-if';

/** Gives each of a problem's occurrences in one run its ruling, or none where it is too slight to report. */
export function rule({ id, cause, noteReason }: Group, occurrences: Occurrence[], whatIfs: WhatIfs): void {
  const counted = measured(occurrences);
  const recurs = counted.length >= RECURRENCES;
  const isHabit = noteReason === 'handoff' && recurs && strikesMostRequests(counted, whatIfs);
  const reason = noteReason && !isHabit ? noteReason : reasonForNote(counted, recurs, whatIfs);
  const ruling: Ruling = { id, cause, severity: reason ? 'note' : 'fault', noteReason: reason };
  const small: Ruling = reason ? ruling : { id, cause, severity: 'note', noteReason: 'small' };
  const addsUp = recurs && (!reason || reason === 'fix-costs-more');
  for (const occurrence of occurrences) {
    const { minor } = occurrence.obstacle;
    occurrence.ruling = !minor || addsUp ? ruling : minor === 'small' ? small : undefined;
  }
}

function reasonForNote(occurrences: Occurrence[], recurs: boolean, whatIfs: WhatIfs): NoteReason | undefined {
  if (occurrences.some(({ obstacle }) => obstacle.evidence.variant === 'between-runs')) return undefined;
  if (trimsInBulk(occurrences, whatIfs)) return 'bulk-trim';
  const isLarge = occurrences.some(({ obstacle }) => !obstacle.minor);
  if (isLarge && !hasCost(occurrences)) return undefined;
  // What stands behind a problem takes its saving away only until that is fixed too.
  const { saved, bill, read, input, savedByKeeping } = whatIfs.effectOf(occurrences, true);
  const isWorthwhile = saved >= WORTHWHILE_SHARE * bill;
  if (savedByKeeping !== undefined && savedByKeeping < 0 && !isWorthwhile) return 'fix-costs-more';
  if (isLarge) return saved <= 0 ? 'fix-costs-more' : undefined;
  return recurs && isWorthwhile && read - input >= LARGE_LOSS ? undefined : 'small';
}

/** An agent whose role and tools change on most steps is not handing over. It rebuilds its prompt. */
function strikesMostRequests(occurrences: Occurrence[], whatIfs: WhatIfs): boolean {
  const inConversations = occurrences.filter(({ turn }) => turn.continues);
  return 2 * inConversations.length > whatIfs.turnsOfConversations(occurrences).length;
}

/** Cutting the history rarely and deeply is the advice for a sliding window, so it is no fault itself. */
function trimsInBulk(occurrences: Occurrence[], whatIfs: WhatIfs): boolean {
  const isDeep = ({ obstacle: { trim }, turn: { parent } }: Occurrence) =>
    trim !== undefined && parent !== undefined && trim.tokens >= BULK_SHARE * (parent.size - parent.shape.staticSize);
  if (!occurrences.every(isDeep)) return false;
  return whatIfs.turnsOfConversations(occurrences).length >= REQUESTS_PER_TRIM * occurrences.length;
}
