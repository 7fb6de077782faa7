import { hashText } from '../common/hash';
import type { Api } from './apis';
import { type Rules, rulesFor } from './rules';

/** A model at an endpoint: the scope of one cache. Requests on the same route share one object. */
export interface Route {
  readonly model: string;
  /** Empty where the log has no URL. */
  readonly host: string;
  /** The provider behind a gateway, where the response names it. */
  readonly upstream: string;
  readonly rules: Rules;
  readonly scope: number;
}

export class Routes {
  private readonly byModel = new Map<string, Route[]>();

  get(model: string, host: string, upstream: string, family: Api['family']): Route {
    const routes = this.byModel.get(model) ?? [];
    let route = routes.find((known) => known.host === host && known.upstream === upstream);
    if (!route) {
      // The upstream is known only from the response, so it is no part of a key that predictions use.
      route = {
        model,
        host,
        upstream,
        rules: rulesFor(model, host, family),
        scope: hashText(`${host} ${cacheName(model)}`),
      };
      this.byModel.set(model, [...routes, route]);
    }
    return route;
  }
}

/** The model without what does not give it a cache of its own: a snapshot's date, or a context size. */
export function cacheName(model: string): string {
  return model.replace(/^models\/|\[1m\]$/gi, '').replace(/-(\d{8}|\d{4}-\d\d-\d\d|latest)$/, '');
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
