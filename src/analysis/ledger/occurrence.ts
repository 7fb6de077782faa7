import type { Cause, Severity } from '../../common/causes';
import type { NoteReason } from '../results';
import type { Turn } from '../turn';
import type { Obstacle, Verdict } from '../verdict';

/** What the ledger has decided about a problem in one run. */
export interface Ruling {
  id: string;
  cause: Cause;
  severity: Severity;
  noteReason?: NoteReason;
}

/** One obstacle of one turn. */
export interface Occurrence {
  turn: Turn;
  verdict: Verdict;
  obstacle: Obstacle;
  /** How many of the turn's obstacles strike before it. At 0 it is the turn's finding. */
  depth: number;
  /** Absent where the loss is too slight to report. */
  ruling: Ruling | undefined;
  /** The turn's next obstacle. */
  next: Occurrence | undefined;
}

/** A problem is measured where it is the finding. If it is that nowhere, it is measured where it is hidden. */
export function measured(occurrences: Occurrence[]): Occurrence[] {
  if (occurrences.every(({ depth }) => depth === 0)) return occurrences;
  const findings = occurrences.filter(({ depth }) => depth === 0);
  return findings.length > 0 ? findings : occurrences;
}
