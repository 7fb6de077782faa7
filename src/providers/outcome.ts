import type { JsonObject } from '../common/json';
import type { Usage } from './counts';
import type { Server } from './endpoints';

/** What a response says about its request. */
export interface Outcome {
  id?: string;
  model?: string;
  usage?: Usage;
  /** The usage says how much was written with each lifetime. */
  splitsWrites?: boolean;
  /** The first pass over the prompt, where the top-level usage sums several. */
  firstPass?: Usage;
  /** Passes that are billed but left out of the top-level usage. */
  extraPasses?: { model?: string; usage: Usage }[];
  /** The provider's own reason for a miss. */
  missReason?: string;
  /** Why the server removed a part of the input, in the server's own words. */
  droppedInput?: string;
  /** The provider behind a gateway. */
  upstream?: string;
  /** The kind of server that answered, where fields of its own show that. */
  server?: Server;
  /** The time that a self-hosted server spent on the prompt tokens that it did not read from its cache. */
  prefillMs?: number;
  serviceTier?: string;
  fast?: boolean;
  regional?: boolean;
  billedUsd?: number;
  /** The provider does not charge for the top-level usage. */
  free?: boolean;
  /** The provider ran a tool, such as a web search, and counts its results as input. */
  hostedTools?: boolean;
  /** The call only stored a prompt for later calls. */
  createsCache?: boolean;
  failed?: boolean;
}

/** A response that is being read, one event at a time. */
export class ResponseReading {
  readonly outcome: Outcome = {};
  /** The usage object so far, in the API's own shape. */
  counts: JsonObject | undefined = undefined;

  /** `events` are all that will be read. A response that was not streamed is one event. */
  constructor(readonly events: readonly JsonObject[]) {}

  /** Streamed counts are cumulative, and a later event may repeat only those that changed. */
  addCounts(counts: JsonObject | undefined): void {
    if (!counts) return;
    this.counts = this.counts
      ? { ...this.counts, ...Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== null)) }
      : counts;
  }
}
