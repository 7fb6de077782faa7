import { hashText } from '../common/hash';
import { append } from '../common/maps';
import type { Api } from './apis';
import type { Endpoint, EndpointSetting, EndpointSettings, Server } from './endpoints';
import { cacheName, isLocalModel } from './model-name';
import { hostedRules, vendorOf } from './models';
import type { Assumption, Rules } from './rules';
import { serverRules } from './servers';
import { CallUrls } from './urls';

/** What a request says about where it goes. Texts are empty where the log is silent. */
export interface Destination {
  /** The model that was asked for. */
  readonly asked: string;
  readonly endpoint: Endpoint;
  readonly family: Api['family'];
  /** A workspace or an organisation that a header names. Each has a cache of its own. */
  readonly workspace: string;
  /** A name for the credentials. Two keys of one workspace share their cache. */
  readonly account: string;
}

/** What a response says about who answered. */
export interface Answerer {
  readonly answered: string;
  /** The provider behind a gateway. */
  readonly upstream: string;
  /** The deployment that a gateway chose. */
  readonly deployment: string;
  readonly server: Server | undefined;
}

/** A model at an endpoint: the scope of one cache. Requests on the same route share one object. */
export interface Route extends Destination, Answerer {
  /** The model that answered, where that is not the one asked for: an alias's, a deployment's or a fallback. */
  readonly model: string;
  readonly host: string;
  /** The company whose own service runs the model, directly or through a gateway or a cloud. */
  readonly vendor: string | undefined;
  /** No gateway stands between us and the cache, so a count of zero can be trusted. */
  readonly firstParty: boolean;
  readonly rules: Rules;
  /** Made from the request alone, as predictions use it. */
  readonly scope: number;
  /** Equal for routes that have the same price list. */
  readonly product: string;
}

export class Routes {
  readonly urls: CallUrls;
  private readonly byName = new Map<string, Route[]>();

  constructor(settings?: EndpointSettings) {
    this.urls = new CallUrls(settings);
  }

  get(to: Destination, by: Answerer): Route {
    // A log may have thousands of accounts, so those are in the key and not in the list to search.
    const name = to.workspace || to.account ? `${to.asked}\n${to.workspace}\n${to.account}` : to.asked;
    for (const route of this.byName.get(name) ?? []) {
      const sameRequest = route.endpoint === to.endpoint && route.family === to.family;
      const sameServer = route.upstream === by.upstream && route.deployment === by.deployment;
      if (sameRequest && sameServer && route.answered === by.answered && route.server === by.server) return route;
    }
    const route = makeRoute(to, by);
    append(this.byName, name, route);
    return route;
  }
}

function makeRoute({ asked, endpoint, family, workspace, account }: Destination, by: Answerer): Route {
  const { answered, upstream, deployment, server } = by;
  const { host, port, operator, setting } = endpoint;
  const meant = setting?.model ?? asked;
  const serviceFor = (model: string, shown: Server | undefined) => serviceOf(model, endpoint, family, shown);
  const [byAsked, byAnswer] = [serviceFor(meant, server), serviceFor(answered, server)];
  // A mock or a server may answer with a name that says less than the one that was asked for.
  const differs =
    !setting?.model &&
    !cacheName(asked).endsWith(cacheName(answered)) &&
    (byAnswer.certainty >= byAsked.certainty || isLocalModel(answered));
  const { vendor, rules } = differs ? byAnswer : byAsked;
  const model = differs ? answered : meant;
  // Each port of a private host has its own server. Gateways on two ports may share a vendor's cache.
  const ownPort = serviceFor(meant, undefined).rules.selfHosted ? port : '';
  return {
    asked,
    endpoint,
    family,
    workspace,
    account,
    answered,
    upstream,
    deployment,
    server,
    model,
    host,
    vendor,
    firstParty: rules.selfHosted ? server !== undefined : operator !== undefined && operator !== 'openrouter',
    rules: setting ? withSetting(rules, setting) : rules,
    scope: hashText(`${host} ${ownPort} ${workspace} ${cacheName(asked)}`),
    product: [model, asked, host, operator, vendor, rules.selfHosted].join('\n'),
  };
}

const OLLAMA_PORT = '11434';

interface Service {
  vendor?: string;
  rules: Rules;
  /** How much the model's name told: 2 for a listed model, 1 for a vendor's family and 0 for nothing. */
  certainty: number;
}

/** Decides whether a company or the user runs a model. `shown` is the server that the response shows. */
function serviceOf(model: string, endpoint: Endpoint, family: Api['family'], shown: Server | undefined): Service {
  const { isPrivate, operator, host, port } = endpoint;
  const server = endpoint.server ?? shown;
  const vendor = vendorOf(model, endpoint, server === 'gateway');
  if (server !== 'gateway') {
    // Vendors run the same servers, but a local one may also be asked for a vendor's model under that name.
    const isOwnServer = endpoint.server ?? (shown && !operator && (isPrivate || !host || !vendor));
    const isOwnModel = !vendor && !operator && (isPrivate || isLocalModel(model));
    if (isOwnServer || isOwnModel)
      return { rules: serverRules[server ?? (port === OLLAMA_PORT ? 'ollama' : 'other')], certainty: 0 };
  }
  const rules = hostedRules(model, vendor, endpoint, family);
  return { vendor: vendor?.name, rules, certainty: vendor ? (rules.assumptions.includes('family') ? 1 : 2) : 0 };
}

function withSetting(rules: Rules, { minimumTokens, blockTokens, lifetimeSeconds }: EndpointSetting): Rules {
  const lifetimeMs = lifetimeSeconds && lifetimeSeconds * 1000;
  const given: Partial<Record<Assumption, number>> = {
    minimum: minimumTokens,
    step: blockTokens,
    lifetime: lifetimeMs,
  };
  return {
    ...rules,
    minimum: minimumTokens ?? (rules.selfHosted ? blockTokens : undefined) ?? rules.minimum,
    step: blockTokens ?? rules.step,
    usualStep: blockTokens ? undefined : rules.usualStep,
    lifetimeMs: lifetimeMs ?? rules.lifetimeMs,
    maxLifetimeMs: lifetimeMs ?? rules.maxLifetimeMs,
    assumptions: rules.assumptions.filter((rule) => !given[rule]),
  };
}

/** A difference between two routes that can give them separate caches. */
export interface RouteDifference {
  name: 'model' | 'base_url' | 'provider' | 'workspace' | 'account' | 'deployment' | 'port';
  before: string;
  after: string;
  /** False where the two may share a cache all the same. Then the difference only explains a miss that was seen. */
  certain: boolean;
}

export function routeDifference(before: Route, after: Route): RouteDifference | undefined {
  if (before === after) return undefined;
  const compare = (name: RouteDifference['name'], certain: boolean, valueOf: (route: Route) => string) => {
    const [was, is] = [valueOf(before), valueOf(after)];
    return was && is && was !== is ? { name, before: was, after: is, certain } : undefined;
  };
  const sameModel = cacheName(before.model) === cacheName(after.model);
  return (
    (sameModel ? undefined : compare('model', true, (route) => route.model)) ??
    compare('base_url', true, (route) => route.host) ??
    compare('provider', true, (route) => route.upstream) ??
    compare('workspace', true, (route) => route.workspace || (route.host && 'default')) ??
    compare('port', after.rules.selfHosted === true, (route) => route.endpoint.port) ??
    compare('deployment', false, (route) => route.deployment || route.endpoint.deployment) ??
    compare('account', false, (route) => route.account)
  );
}
