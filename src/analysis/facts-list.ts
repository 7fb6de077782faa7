import { NumberList } from '../common/number-list';
import { makeUsage, type Usage } from '../providers/counts';
import type { Facts } from '../providers/facts';

/** What the turns of a conversation mostly have in common. */
type SharedFacts = Pick<Facts, 'route' | 'conversation' | 'run' | 'rare'>;

/** The facts of this many first turns stay objects, as most logs are no longer and unpacking takes time. */
export const NEVER_PACKED = 1 << 16;
/** How many later turns' facts are at hand as objects. It is a power of two. */
const UNPACKED = 1024;
/** How many conversations' shared facts are remembered for their next turns. */
const OPEN_CONVERSATIONS = 1000;

/**
 * V8 learns which lines of code make long-lived objects, and puts later objects from those lines in the old heap. If
 * this list kept the original facts, the short-lived facts of every later turn would fill the old heap too.
 */
function lastingCopy({ route, usage, time, durationMs, conversation, run, rare }: Facts): Facts {
  return { route, usage: usage && { ...usage }, time, durationMs, conversation, run, rare };
}

/** The facts of turns, by id. A log may have a million turns, so most of their facts are packed as numbers. */
export class FactsList {
  private readonly first: Facts[] = [];
  private readonly orders = new NumberList();
  /** Set for the turns whose order is not a time of their own. */
  private readonly timeless = new NumberList();
  private readonly durations = new NumberList();
  private readonly inputs = new NumberList();
  private readonly reads = new NumberList();
  private readonly writes = new NumberList();
  private readonly longWrites = new NumberList();
  private readonly outputs = new NumberList();
  private readonly sharedIndexes = new NumberList();
  private readonly shared: SharedFacts[] = [];
  /** By conversation: the index of its newest turn's shared facts. */
  private newestShared = new Map<string | undefined, number>();
  private readonly unpacked = Array<Facts | undefined>(UNPACKED).fill(undefined);
  private readonly unpackedIds = new Int32Array(UNPACKED).fill(-1);

  /** Adds or replaces a turn's facts. `order` is used where they have no time. */
  set(id: number, facts: Facts, order: number): void {
    const { time, usage } = facts;
    this.orders.set(id, time ?? order);
    if (id < NEVER_PACKED) return void (this.first[id] = lastingCopy(facts));
    this.timeless.set(id, time === undefined ? 1 : undefined);
    this.durations.set(id, facts.durationMs);
    this.inputs.set(id, usage?.input);
    this.reads.set(id, usage?.readUnreported ? undefined : usage?.cacheRead);
    this.writes.set(id, usage?.cacheWrite);
    this.longWrites.set(id, usage?.longWrite);
    this.outputs.set(id, usage?.output);
    this.sharedIndexes.set(id, this.share(facts));
    this.keep(id, facts);
  }

  /** Two calls may give two objects, which are equal. */
  get(id: number): Facts {
    if (id < NEVER_PACKED) return this.first[id] as Facts;
    const slot = id & (UNPACKED - 1);
    return this.unpackedIds[slot] === id ? (this.unpacked[slot] as Facts) : this.keep(id, this.unpack(id));
  }

  orderOf(id: number): number {
    return this.orders.get(id) ?? 0;
  }

  private keep(id: number, facts: Facts): Facts {
    this.unpackedIds[id & (UNPACKED - 1)] = id;
    return (this.unpacked[id & (UNPACKED - 1)] = facts);
  }

  private share({ route, conversation, run, rare }: Facts): number {
    const index = this.newestShared.get(conversation);
    const last = index === undefined ? undefined : this.shared[index];
    if (last?.route === route && last.run === run && last.rare === rare) return index as number;
    if (this.newestShared.size >= OPEN_CONVERSATIONS) this.newestShared = new Map();
    this.newestShared.set(conversation, this.shared.length);
    // Each record brings its own copy of the conversation's id, and one copy is enough.
    return this.shared.push({ route, conversation: last?.conversation ?? conversation, run, rare }) - 1;
  }

  private unpack(id: number): Facts {
    const { route, conversation, run, rare } = this.shared[this.sharedIndexes.get(id) ?? 0] as SharedFacts;
    const time = this.timeless.get(id) ? undefined : this.orderOf(id);
    return { route, usage: this.usageOf(id), time, durationMs: this.durations.get(id), conversation, run, rare };
  }

  private usageOf(id: number): Usage | undefined {
    const input = this.inputs.get(id);
    if (input === undefined) return undefined;
    return makeUsage(input, this.reads.get(id), this.writes.get(id), this.outputs.get(id), this.longWrites.get(id));
  }
}
