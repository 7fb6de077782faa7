/** Turns the options that choose requests into the engine's filter. */

import fs from 'node:fs';
import type { Engine, Filter, Run } from '../engine/api';
import { currentRuns, newestRecording } from '../engine/reports/runs';
import { Failure } from './failure';

export interface ChoiceOptions {
  run?: string;
  model?: string;
  conversation?: string;
  since?: number;
  until?: number;
}

/** What is shown when no run is named: every run, the newest recording, or the runs of the current code. */
export type DefaultRuns = 'all' | 'newest' | 'current';

/** Whoever names files or several folders wants all that is in them. One folder fills up with runs of code that has since been fixed. */
export function runsByDefault(named: string[], gated: boolean): DefaultRuns {
  if (named.length > 1 || named.some((name) => !fs.statSync(name, { throwIfNoEntry: false })?.isDirectory()))
    return 'all';
  return gated ? 'current' : 'newest';
}

export function chooseRequests(engine: Engine, options: ChoiceOptions, byDefault: DefaultRuns): Filter {
  const { run, model, conversation, since, until } = options;
  if (since !== undefined && until !== undefined && since >= until) throw new Failure('--since must be before --until');
  // A time or a conversation is looked for in every run.
  const searches = since !== undefined || until !== undefined || conversation !== undefined;
  const filter: Filter = {
    runs: chooseRuns(engine.runs(), run ?? (searches ? 'all' : undefined), byDefault),
    model: model === undefined ? undefined : modelNamed(engine, model),
    conversation: conversation === undefined ? undefined : conversationNamed(engine, conversation),
    since,
    until,
  };
  if ((searches || model !== undefined) && engine.matching(filter).length === 0)
    throw new Failure(whyNoneFits(engine, filter));
  return filter;
}

function chooseRuns(runs: Run[], name: string | undefined, byDefault: DefaultRuns): string[] | undefined {
  if (name === 'all' || (name === undefined && byDefault === 'all')) return undefined;
  const newest = newestRecording(runs);
  const chosen =
    name !== undefined ? [runNamed(runs, name)] : byDefault === 'newest' && newest ? [newest] : currentRuns(runs);
  return chosen.length < runs.length ? chosen.map(({ id }) => id) : undefined;
}

/** Takes an id or its start, `latest`, or `previous` for the run that the latest is compared with. */
export function runNamed<T extends Pick<Run, 'id' | 'previous'>>(runs: T[], name: string): T {
  const latest = runs.at(-1);
  const id = name === 'latest' ? latest?.id : name === 'previous' ? (latest?.previous ?? runs.at(-2)?.id) : name;
  const exact = runs.find((run) => run.id === id);
  const fitting = exact ? [exact] : runs.filter((run) => id && run.id.startsWith(id));
  const [only] = fitting;
  if (only && fitting.length === 1) return only;
  const trouble = only ? `"${name}" is the start of ${fitting.length} runs` : `the logs have no run "${name}"`;
  throw new Failure(`${trouble}\nList the runs with: cacheblame runs`);
}

function modelNamed(engine: Engine, name: string): string {
  const models = engine.overview().models.map((model) => model.name);
  const fitting = models.includes(name) ? [name] : models.filter((model) => model.includes(name));
  const [only] = fitting;
  if (only !== undefined && fitting.length === 1) return only;
  if (only !== undefined) throw new Failure(`"${name}" fits several models: ${fitting.join(', ')}`);
  throw new Failure(`the logs have no model "${name}". They have: ${models.join(', ')}`);
}

function conversationNamed(engine: Engine, name: string): string {
  const { list } = engine.conversations(Infinity);
  const found = list.find(({ id, key }) => [String(id), `#${id}`, key].includes(name));
  if (found) return found.key;
  throw new Failure(`the logs have no conversation "${name}". Give its number from the report's table, such as 3.`);
}

function whyNoneFits(engine: Engine, { runs, since, until }: Filter): string {
  if (since === undefined && until === undefined)
    return `no request fits these options${runs ? ' in this run. Add --run all to search every run.' : ''}`;
  const timed = engine.matching({ since: -Infinity });
  const [first, last] = [timed.at(0), timed.at(-1)].map((from) =>
    from === undefined ? undefined : engine.rows({ from, limit: 1 }).columns.time[0],
  );
  if (first === undefined || last === undefined) return 'the logs have no times, so --since and --until cannot be used';
  return `no request fits these options. The logs go from ${localTime(first)} to ${localTime(last)}.`;
}

/** "2026-12-01 09:30", as --since takes it. */
export function localTime(time: number): string {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 16).replace('T', ' ');
}
