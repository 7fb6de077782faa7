/** The figures that decide whether a miss is reported, and as what. docs/causes.md gives the same ones to users. */

const SECOND = 1000;
const HOUR = 3600 * SECOND;

/** A loss of this many tokens is large, in one request or summed over a problem. */
export const LARGE_LOSS = 2000;
/** So is a smaller loss that is this share of what could have been read. */
const LARGE_SHARE = 0.5;
/** A loss of no more than this share is never large. */
const NEGLIGIBLE_SHARE = 0.05;
/** One loss of fewer tokens is never a fault by itself. */
export const LEAST_FAULT = 256;
/** A loss of fewer tokens is not counted even when it recurs. It is within the error of our token positions. */
export const LEAST_LOSS = 64;

/** Small losses are a problem once this many requests have them. */
export const RECURRENCES = 3;
/** Small losses are a fault once their fix saves this share of their conversations' input bill. */
export const WORTHWHILE_SHARE = 0.03;

/** A trim is in bulk when it removes this share of the history. */
export const BULK_SHARE = 0.4;
/** Bulk trims are by design when a conversation has at least this many requests for each. */
export const REQUESTS_PER_TRIM = 8;
/** Without prompts, a request that is under this share of its parent's size is taken for a compaction. */
export const COMPACTED_SHARE = 0.6;

/** A block of no more weight than this, such as "continue", is in many conversations. */
export const STOCK_PHRASE = 8;
/** Changes that have fewer unchanged characters than this between them are in one place. */
export const PLACE_GAP = 600;

/** A changed static prompt is a new version once this many requests have used it. */
export const VERSION_REQUESTS = 3;
/** The old version may still start conversations for this long, and agents that change within it are one deploy. */
export const ROLLOUT_MS = 600 * SECOND;
/** A prompt that has started this many conversations is no single user's. */
export const ESTABLISHED = 3;
/** A new conversation that starts this long after the last request has simply started cold. */
export const COLD_START_MS = 24 * HOUR;

/** An entry is readable once its writer's response begins. Logs do not record that moment, so this stands for it. */
export const USUAL_FIRST_BYTE_MS = SECOND / 2;
/** Requests that start less than this apart may reach the provider in either order. */
export const OVERTAKING_MS = SECOND / 5;
/** Without durations, only requests that start less than this apart are known to overlap. */
export const SURE_OVERLAP_MS = SECOND;
/** How long a cold request may take to its first byte, given that the request after it has in fact missed. */
export const SLOW_FIRST_BYTE_MS = { breakpoints: 10 * SECOND, prefix: 2.5 * SECOND };

/** After this many misses with no hit ever, the endpoint is the suspect. */
export const NEVER_HITS = 3;

/** Whether a read is so far below what it could have been that this one request deserves a finding. */
export function fallsShort(read: number, ideal: number): boolean {
  const lost = ideal - read;
  return lost > NEGLIGIBLE_SHARE * ideal && (lost >= LARGE_LOSS || lost >= LARGE_SHARE * ideal);
}
