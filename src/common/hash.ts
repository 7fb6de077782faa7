import xxhash, { type XXHashAPI } from 'xxhash-wasm';

let api: XXHashAPI;

/** Must have finished before anything is hashed. */
export async function loadHash(): Promise<void> {
  api ??= await xxhash();
}

/** Hashes have 53 bits, so that they are plain numbers. */
export function hashText(text: string): number {
  return Number(api.h64(text) >> 11n);
}

export function hashBytes(bytes: Uint8Array): number {
  return Number(api.h64Raw(bytes) >> 11n);
}

const WORD = 2 ** 32;

/** The hash of a sequence, given that of its start and that of the next item. */
export function chain(start: number, next: number): number {
  let low = Math.imul((start | 0) ^ 0x9e3779b9, 0x85ebca6b);
  low = Math.imul(((low << 13) | (low >>> 19)) + (next | 0), 0xc2b2ae35);
  let high = Math.imul((start / WORD) ^ (low >>> 11), 0x27d4eb2f);
  high = Math.imul(((high << 15) | (high >>> 17)) + ((next / WORD) | 0), 0x165667b1);
  return (high >>> 11) * WORD + ((low ^ (low >>> 16) ^ high) >>> 0);
}
