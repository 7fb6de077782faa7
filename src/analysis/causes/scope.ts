import type { Prompt } from '../../providers/prompt';
import { routeDifference } from '../../providers/route';
import { excerpt } from '../compare/text';
import type { Obstacle } from '../verdict';
import { assume, type Check, type Checks, ceilingAt, type Miss } from './miss';

/** How many characters of a setting's value are quoted. */
const QUOTED = 100;

/** The ceiling of a change that may not be in the cache key. It explains a miss only where nothing else does. */
const UNKNOWN_CEILING = Infinity;

/** Another model, endpoint or account has another cache. */
export const routeChanged: Check<Miss> = ({ turn, parent }) => {
  const difference = routeDifference(parent.facts.route, turn.facts.route);
  if (!difference) return [];
  const { name, before, after, certain } = difference;
  const obstacle: Obstacle = {
    cause: name === 'model' ? 'model-changed' : 'upstream-changed',
    ceiling: certain ? 0 : UNKNOWN_CEILING,
    evidence: { name, before: excerpt(before), after: excerpt(after) },
  };
  return [certain ? obstacle : assume(obstacle, 'key')];
};

export const settingsChanged: Check = (miss) => {
  const { earlier, later, link } = miss.pair;
  // Each model has its own settings, so across a switch they cannot be compared.
  if (earlier.parts.scope !== later.parts.scope) return [];
  const settings = new Map([...earlier.settings, ...later.settings].map((setting) => [setting.name, setting]));
  return [...settings.values()].flatMap(({ name, loses, cause, isolates }): Obstacle[] => {
    const [was, is] = [valueIn(earlier, name), valueIn(later, name)];
    if (was === is) return [];
    const [before, after] = cause === 'headers-changed' ? [without(was, is), without(is, was)] : [was, is];
    const obstacle: Obstacle = {
      cause,
      noteReason: isolates && !link.continues ? 'tenants' : undefined,
      ceiling: loses === 'perhaps' ? UNKNOWN_CEILING : ceilingAt(miss, later.startOf(loses)),
      evidence: { name, before: excerpt(before, QUOTED), after: excerpt(after, QUOTED) },
    };
    return [loses === 'perhaps' ? assume(obstacle, 'key') : obstacle];
  });
};

function valueIn({ settings }: Prompt, name: string): string {
  return settings.find((setting) => setting.name === name)?.value ?? '';
}

/** The names in one list that the other lacks. */
function without(list: string, other: string): string {
  const others = other.split(', ');
  return list
    .split(', ')
    .filter((name) => !others.includes(name))
    .join(', ');
}

export const keyChecks: Checks = { visible: [routeChanged, settingsChanged], inferred: [] };
