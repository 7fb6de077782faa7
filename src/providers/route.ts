import { hashText } from '../common/hash';
import { append } from '../common/maps';
import type { Api } from './apis';
import { type Rules, rulesFor } from './rules';

/** A model at an endpoint: the scope of one cache. Requests on the same route share one object. */
export interface Route {
  /** The model that answered, where that is not the one asked for: an alias's, a deployment's or a fallback. */
  readonly model: string;
  readonly asked: string;
  /** Empty where the log has no URL. */
  readonly host: string;
  /** The provider behind a gateway, where the response names it. */
  readonly upstream: string;
  readonly family: Api['family'];
  readonly rules: Rules;
  /** Made from the request alone, as predictions use it. */
  readonly scope: number;
}

export class Routes {
  private readonly byName = new Map<string, { answered: string; route: Route }[]>();

  get(asked: string, host: string, family: Api['family'], answered = asked, upstream = ''): Route {
    const known = this.byName
      .get(asked)
      ?.find((one) => one.answered === answered && one.route.host === host && one.route.upstream === upstream);
    if (known) return known.route;
    const [byAsked, byAnswer] = [rulesFor(asked, host, family), rulesFor(answered, host, family)];
    const differs = !cacheName(asked).endsWith(cacheName(answered)) && (!byAnswer.assumed || byAsked.assumed === true);
    const scope = hashText(`${host} ${cacheName(asked)}`);
    const route = {
      model: differs ? answered : asked,
      asked,
      host,
      upstream,
      family,
      rules: differs ? byAnswer : byAsked,
      scope,
    };
    append(this.byName, asked, { answered, route });
    return route;
  }
}

/** A difference between two routes that can give them separate caches. */
export interface RouteDifference {
  name: 'model' | 'base_url' | 'provider' | 'account' | 'deployment' | 'port';
  before: string;
  after: string;
  /** False where the two may share a cache all the same. Then the difference only explains a miss that was seen. */
  certain: boolean;
}

export function routeDifference(before: Route, after: Route): RouteDifference | undefined {
  const differ = (was: string, is: string) => was !== is && was !== '' && is !== '';
  if (differ(cacheName(before.model), cacheName(after.model)))
    return { name: 'model', before: before.model, after: after.model, certain: true };
  if (differ(before.host, after.host))
    return { name: 'base_url', before: before.host, after: after.host, certain: true };
  if (differ(before.upstream, after.upstream))
    return { name: 'provider', before: before.upstream, after: after.upstream, certain: true };
  return undefined;
}

/** The model without what does not give it a cache of its own: a snapshot's date, or a context size. */
export function cacheName(model: string): string {
  return model.replace(/^models\/|\[1m\]$/gi, '').replace(/([-@](\d{8}|\d{4}-\d\d-\d\d|latest))?(-v\d+:\d+)?$/, '');
}

/** Ports are left out: a local proxy gets a new one on each run. */
export function hostOf(url: string): string {
  return /^\w+:\/\/(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]+)/.exec(url)?.[1] ?? '';
}

/** Gemini and Bedrock name the model in the URL. */
export function modelInUrl(url: string): string | undefined {
  const model = /\/models\/([^/:?]+)[:?]/.exec(url)?.[1] ?? /\/model\/(.+)\/(converse|invoke)/.exec(url)?.[1];
  return model?.replace(/%3A/gi, ':').replace(/%2F/gi, '/');
}
