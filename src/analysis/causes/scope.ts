import type { Cause } from '../../common/causes';
import { cacheName } from '../../providers/model-name';
import type { Route } from '../../providers/route';
import { excerpt } from '../compare/text';
import type { Obstacle } from '../turn';
import { type Check, ceilingAt } from './miss';

/** Another model or endpoint has another cache. */
export function routeChange(before: Route, after: Route): Obstacle | undefined {
  const changed = (cause: Cause, name: string, was: string, is: string): Obstacle => ({
    cause,
    severity: 'fault',
    ceiling: 0,
    evidence: { name, before: excerpt(was), after: excerpt(is) },
  });
  const differ = (was: string, is: string) => was !== is && was !== '' && is !== '';
  if (differ(cacheName(before.model), cacheName(after.model)))
    return changed('model-changed', 'model', before.model, after.model);
  if (differ(before.host, after.host)) return changed('upstream-changed', 'base_url', before.host, after.host);
  return differ(before.upstream, after.upstream)
    ? changed('upstream-changed', 'provider', before.upstream, after.upstream)
    : undefined;
}

export const routeChanged: Check = ({ turn, parent }) => {
  const obstacle = routeChange(parent.facts.route, turn.facts.route);
  return obstacle ? [obstacle] : [];
};

export const settingsChanged: Check = (miss) => {
  const { earlier, later, link } = miss.pair;
  // Each model has its own settings, so across a switch they cannot be compared.
  if (earlier.parts.scope !== later.parts.scope) return [];
  const settings = new Map([...earlier.settings, ...later.settings].map((setting) => [setting.name, setting]));
  return [...settings.values()].flatMap(({ name, loses, cause }): Obstacle[] => {
    const [was, is] = [earlier, later].map(
      (prompt) => prompt.settings.find((setting) => setting.name === name)?.value ?? '',
    ) as [string, string];
    if (was === is) return [];
    // One key for each conversation is a deliberate choice. One for each request is not.
    const deliberate = cause === 'cache-key' && !link.continues && (miss.parent.continues || miss.read > 0);
    const [before, after] = cause === 'headers-changed' ? [without(was, is), without(is, was)] : [was, is];
    const evidence = { name, before: excerpt(before, 100), after: excerpt(after, 100) };
    return [
      {
        cause,
        severity: deliberate ? 'note' : 'fault',
        ceiling: loses === 'perhaps' ? Infinity : ceilingAt(miss, later.startOf(loses)),
        evidence,
      },
    ];
  });
};

/** The names in one list that the other lacks. */
function without(list: string, other: string): string {
  const others = other.split(', ');
  return list
    .split(', ')
    .filter((name) => !others.includes(name))
    .join(', ');
}
