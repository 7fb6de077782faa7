import { Prices } from '../../src/providers/prices';
import { PromptReader } from '../../src/providers/read-prompt';
import { factsOf } from '../../src/providers/facts';
import { Routes } from '../../src/providers/route';

export const NOW = Date.parse('2027-01-04T12:00:00Z');

/** The facts of a call. A call with neither a request nor a response gets a usage, so that it counts. */
export function facts(call, endpoints = {}) {
  const usage = call.request || call.response ? undefined : { input: 1000, cacheRead: 0, cacheWrite: 0, output: 0 };
  return factsOf({ time: NOW, usage, ...call }, call.request, new Routes(endpoints))?.facts;
}

export const route = (model, url = '', more = {}, endpoints = {}) => facts({ model, url, ...more }, endpoints).route;

export const prompt = (request, call = {}, stored) =>
  new PromptReader().read(request, call, facts({ ...call, request }).route, stored);

/** What a call cost in USD, rounded, or null. */
export function cost(call, overrides = {}, endpoints = {}) {
  const known = facts(call, endpoints);
  const total = new Prices(overrides).bill(known, known.usage)?.total;
  return total === undefined ? null : Number(total.toFixed(8));
}

export const counts = (usage) => usage && [usage.input, usage.cacheRead, usage.cacheWrite, usage.output];

export const sse = (events, end = '\n') =>
  events.map((event) => `event: x${end}data: ${JSON.stringify(event)}${end}${end}`).join('');
