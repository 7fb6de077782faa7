import { cacheblame } from './cacheblame';
import type { Format } from './types';

/** A record belongs to the first format that recognises it, so the loosest come last. */
export const formats: readonly Format[] = [cacheblame];
