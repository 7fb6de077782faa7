import type { Turn } from '../analysis/turn';
import { chain, hashText } from '../common/hash';
import { HashTable } from '../common/hash-table';
import { looksGenerated } from '../formats/keys';
import type { OriginList } from '../formats/origin-list';
import type { Origin } from '../formats/types';
import type { Call } from '../providers/call';
import type { Facts } from '../providers/facts';

/** How far apart two logs may put one call. One may give its start and the other its end, and clocks differ. */
const MAX_GAP_MS = 60_000;
/** What a call is taken to last at most, where neither log says. */
const LONGEST_CALL_MS = 600_000;

/** Finds the turn that an earlier record has made of a call. */
export class SameCalls {
  /** The ids of turns, by the hash of a call's key or of its response's id. */
  private readonly ids = new HashTable();

  constructor(
    private readonly turns: readonly Turn[],
    private readonly origins: OriginList,
  ) {}

  /** A key means something only within one run, so a replay or a second run of a mock never repeats a call. */
  keyOf({ key, run, replayed }: Pick<Call, 'key' | 'run' | 'replayed'>): number | undefined {
    return key === undefined ? undefined : hashText(run || replayed ? `${run?.id}\n${key}` : key);
  }

  withKey(key: number | undefined): Turn | undefined {
    const id = key === undefined ? -1 : this.ids.get(key);
    return id < 0 ? undefined : this.turns[id];
  }

  /** Each format has keys of its own. Between two formats, the provider's id, the input and the time must agree. */
  responseKeyOf({ usage, route }: Facts, responseId: string | undefined): number | undefined {
    if (!usage) return undefined;
    // Gemini CLI's chats keep no response id, so for its models the counts stand in.
    if (route.model.startsWith('gemini')) return chain(chain(usage.input, usage.cacheRead), usage.output);
    return responseId && looksGenerated(responseId) ? chain(hashText(responseId), usage.input) : undefined;
  }

  inOtherFormat(responseKey: number | undefined, facts: Facts, origin: Origin): Turn | undefined {
    const turn = this.withKey(responseKey);
    if (!turn || turn.withdrawn || this.origins.get(turn.id).format === origin.format) return undefined;
    const { time, durationMs } = turn.facts;
    const gap = time === undefined || facts.time === undefined ? 0 : Math.abs(time - facts.time);
    return gap <= MAX_GAP_MS + (durationMs ?? facts.durationMs ?? LONGEST_CALL_MS) ? turn : undefined;
  }

  set(key: number | undefined, turn: Turn | undefined): void {
    if (key !== undefined) this.ids.set(key, turn?.id ?? -1);
  }
}
