import { chain } from '../common/hash';

const UNDO_LIMIT = 1 << 14;

/**
 * What the analysis remembers between requests: small integers by hash. Recent changes can be undone, so that a line
 * that arrives late is analysed in its place in time. It lives in typed arrays, as it has several keys per request.
 */
export class Memory {
  private keys = new Float64Array(1024);
  /** Stored plus two: 0 is a free slot, and 1 a key whose value was undone. */
  private values = new Int32Array(1024);
  private used = 0;
  private readonly undoKeys = new Float64Array(UNDO_LIMIT);
  private readonly undoValues = new Int32Array(UNDO_LIMIT);
  private oldestUndo = 0;
  /** How many changes have been made. */
  changes = 0;

  /** -1 where nothing is stored. */
  get(kind: number, hash: number): number {
    return Math.max(-1, (this.values[this.slot(chain(kind, hash))] ?? 0) - 2);
  }

  /** Returns the value that it replaces, or -1. */
  set(kind: number, hash: number, value: number): number {
    const key = chain(kind, hash);
    const slot = this.slot(key);
    const old = this.values[slot] ?? 0;
    this.undoKeys[this.changes % UNDO_LIMIT] = key;
    this.undoValues[this.changes % UNDO_LIMIT] = old || 1;
    this.oldestUndo = Math.max(this.oldestUndo, ++this.changes - UNDO_LIMIT);
    this.keys[slot] = key;
    this.values[slot] = value + 2;
    if (old === 0 && ++this.used > this.keys.length * 0.7) this.grow();
    return Math.max(-1, old - 2);
  }

  canUndoTo(changes: number): boolean {
    return changes >= this.oldestUndo;
  }

  undoTo(changes: number): void {
    while (this.changes > changes) {
      const at = --this.changes % UNDO_LIMIT;
      this.values[this.slot(this.undoKeys[at] ?? 0)] = this.undoValues[at] ?? 1;
    }
  }

  private slot(key: number): number {
    const { keys, values } = this;
    const mask = keys.length - 1;
    let slot = key & mask;
    while (values[slot] !== 0 && keys[slot] !== key) slot = (slot + 1) & mask;
    return slot;
  }

  private grow(): void {
    const { keys, values } = this;
    this.keys = new Float64Array(keys.length * 2);
    this.values = new Int32Array(keys.length * 2);
    for (let i = 0; i < keys.length; i++) {
      if (!values[i]) continue;
      const slot = this.slot(keys[i] ?? 0);
      this.keys[slot] = keys[i] ?? 0;
      this.values[slot] = values[i] ?? 0;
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
