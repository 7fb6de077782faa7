import { chain } from '../common/hash';
import { HashTable } from '../common/hash-table';

const UNDO_LIMIT = 1 << 14;

/** Small integers by hash. */
export interface MemoryTable {
  get(hash: number): number | undefined;
  /** Returns the value that it replaces. */
  set(hash: number, value: number): number | undefined;
}

/**
 * What the analysis remembers between requests: small integers by hash. Recent changes can be undone, so that a line
 * that arrives late is analysed in its place in time.
 */
export class Memory {
  private readonly values = new HashTable();
  private readonly undoKeys = new Float64Array(UNDO_LIMIT);
  private readonly undoValues = new Int32Array(UNDO_LIMIT);
  private oldestUndo = 0;
  /** How many changes have been made. */
  changes = 0;

  private tables = 100;

  /** A new table, whose changes are undone with all the others. */
  table(): MemoryTable {
    const kind = ++this.tables;
    const found = (value: number) => (value < 0 ? undefined : value);
    return { get: (hash) => found(this.get(kind, hash)), set: (hash, value) => found(this.set(kind, hash, value)) };
  }

  /** -1 where nothing is stored. */
  get(kind: number, hash: number): number {
    return this.values.get(chain(kind, hash));
  }

  /** Returns the value that it replaces, or -1. */
  set(kind: number, hash: number, value: number): number {
    const key = chain(kind, hash);
    const old = this.values.set(key, value);
    this.undoKeys[this.changes % UNDO_LIMIT] = key;
    this.undoValues[this.changes % UNDO_LIMIT] = old;
    this.oldestUndo = Math.max(this.oldestUndo, ++this.changes - UNDO_LIMIT);
    return old;
  }

  canUndoTo(changes: number): boolean {
    return changes >= this.oldestUndo;
  }

  undoTo(changes: number): void {
    while (this.changes > changes) {
      const at = --this.changes % UNDO_LIMIT;
      this.values.set(this.undoKeys[at] ?? 0, this.undoValues[at] ?? -1);
    }
  }
}

/** What a key in the memory stands for. */
export const Kind = {
  entry: 1,
  history: 2,
  lastBlock: 3,
  opening: 4,
  staticPart: 5,
  fingerprint: 6,
  conversationId: 7,
  conversationTip: 8,
  resource: 9,
  routeHasCached: 10,
  routeMisses: 11,
  mainAgent: 12,
  sideAgent: 13,
  warmStarts: 14,
  warmTurn: 15,
} as const;
