import { statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { Document } from '../document';
import type { FileSnapshot } from '../files/snapshot';
import type { Wanted } from '../flow/fields';
import type { TraceStep } from '../flow/step';
import type { BlameQuery } from '../types';
import { Coverage } from './coverage';
import { Sending } from './sending';

/** The longest that a checkout takes to write its files. */
const CHECKOUT_MS = 60_000;

/** In a program of fewer files, a trace misses too little for blame to look beyond the trace. */
const LARGE = 20;
/** On a way through this many files or characters, some code has any effect by chance. */
const [CROWD, CROWDED_TEXT] = [12, 150_000];

export type WiderSearch = 'names' | 'ran' | undefined;

/** The one memo of blame. It lasts as long as no file changes, and each key holds all that its answer depends on. */
function memoOf(): LRUCache<string, object> {
  return new LRUCache({ max: 2000, maxSize: 16_000_000, sizeCalculation: (_, key) => key.length + 1 });
}

/** One divergence, with what every provider of evidence needs to know of it. */
export class Inquiry {
  /** The same for the requests of one agent in one run. */
  readonly sentBy: string;

  constructor(
    readonly snapshot: FileSnapshot,
    readonly query: BlameQuery,
  ) {
    this.sentBy = [query.agent, query.api, query.model, query.executions?.id].join(' ');
  }

  recalled<T extends object>(key: string): T | undefined {
    return this.snapshot.derived(memoOf).get(key) as T | undefined;
  }

  remembered<T extends object>(key: string, make: () => T): T {
    const known = this.recalled<T>(key);
    if (known) return known;
    const value = make();
    this.snapshot.derived(memoOf).set(key, value);
    return value;
  }

  get coverage(): Coverage | undefined {
    const { executions } = this.query;
    return executions && this.remembered(`coverage ${executions.id}`, () => new Coverage(this.snapshot, executions));
  }

  get sending(): Sending {
    return this.remembered(`sending ${this.sentBy}`, () => {
      const { api, model, texts } = this.query;
      const authored = texts.filter(({ tier, role }) => tier !== 'tools' && /^(?:system|developer|user)$/.test(role));
      const text = authored
        .slice(0, 8)
        .map(({ text }) => text.slice(0, 100_000))
        .join('\n');
      return new Sending(
        this.snapshot,
        {
          api,
          model,
          text,
          hasTools: texts.some(({ tier }) => tier === 'tools'),
          hasReplies: texts.some(({ role }) => role === 'assistant'),
        },
        this.coverage,
      );
    });
  }

  /** Whether a file has been edited since the request was sent. */
  wasEdited(document: Document): boolean {
    const { coverage, snapshot, query } = this;
    if (coverage?.knowsVersion(document.file)) return coverage.changedFiles.includes(document.file);
    if (query.time === undefined) return false;
    const savedAt = ({ path }: { path: string }) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    // In a fresh checkout every file is newer than the log, and none has been edited.
    const others = snapshot.entries.slice(0, 20).map(savedAt);
    const isSingledOut = others.some((time) => time <= query.time! || time < savedAt(document) - CHECKOUT_MS);
    return document.isUnsaved || (savedAt(document) > query.time && isSingledOut);
  }

  /**
   * Where else to look, if the trace alone cannot be trusted: among the functions that are named for the change, or
   * among all that ran. `isFound` says whether the trace has a fair suspect.
   */
  async widerSearch(wanted: Wanted, isFound: boolean): Promise<WiderSearch> {
    const steps = await this.steps(wanted);
    if (this.sending.program.size < LARGE) return !isFound && this.coverage?.isKnown ? 'ran' : undefined;
    const documents = [...new Set(steps.map(({ document }) => document))];
    const isCrowd = documents.length >= CROWD || documents.reduce((sum, { text }) => sum + text.length, 0) >= CROWDED_TEXT;
    return !isFound || isCrowd || steps[0]?.depth !== 'request' ? 'names' : undefined;
  }

  /** The code that can shape a part of the request. The user of an agent tool owns none. */
  steps(wanted: Wanted): Promise<TraceStep[]> {
    return this.remembered(`steps ${this.sentBy} ${JSON.stringify(wanted)}`, async () => {
      return this.query.agentTool ? [] : this.sending.trace(wanted);
    });
  }
}
