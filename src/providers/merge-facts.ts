import { withLongWrites } from './long-writes';
import type { Facts, RareFacts } from './facts';
import type { Route, Routes } from './route';

/**
 * Joins what two lines say about one call: the later line fills in what was missing, and the fullest usage wins. None
 * if the later line adds nothing. `addsPrompt` is whether it is the first to have the request.
 */
export function mergeFacts(first: Facts, later: Facts, addsPrompt: boolean, routes: Routes): Facts | undefined {
  const count = ({ usage }: Facts) => (usage ? usage.input + usage.output + (usage.readUnreported ? 1 : 1.5) : 0);
  const fuller = count(later) > count(first);
  const addsTime = first.time === undefined && later.time !== undefined;
  const adds = (fact: keyof RareFacts) => later.rare?.[fact] !== undefined && first.rare?.[fact] === undefined;
  if (!fuller && !addsPrompt && !addsTime && !adds('missReason') && !adds('billedUsd')) return undefined;

  const rare = later.rare ? mergeRare(first.rare, later.rare, fuller) : first.rare;
  const usage = fuller ? later.usage : first.usage;
  return {
    route: addsPrompt ? answeredRoute(later, first, routes) : answeredRoute(first, later, routes),
    usage: usage && rare?.longWriteShare ? withLongWrites(usage, rare.longWriteShare) : usage,
    time: first.time ?? later.time,
    durationMs: first.durationMs ?? later.durationMs,
    conversation: first.conversation ?? later.conversation,
    run: first.run ?? later.run,
    rare,
  };
}

function mergeRare(first: RareFacts | undefined, later: RareFacts, fuller: boolean): RareFacts {
  // A fork's copy of a call tells of the fork, so the first line keeps its say on where the call belongs.
  const { side, compacted, changedSetting, title = later.title } = first ?? {};
  return { ...(fuller ? { ...first, ...later } : { ...later, ...first }), side, compacted, changedSetting, title };
}

/** The request tells the endpoint, and the response tells who answered. */
function answeredRoute({ route, usage }: Facts, answer: Facts, routes: Routes): Route {
  if (!route.model) return answer.route;
  return usage || !answer.usage || !answer.route.model ? route : routes.get(route, answer.route);
}
