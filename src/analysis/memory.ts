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

  private tables = 0;

  /** A new table, whose changes are undone with all the others. */
  table(): MemoryTable {
    const table = ++this.tables;
    const found = (value: number) => (value < 0 ? undefined : value);
    return {
      get: (hash) => found(this.values.get(chain(table, hash))),
      set: (hash, value) => found(this.set(chain(table, hash), value)),
    };
  }

  private set(key: number, value: number): number {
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
