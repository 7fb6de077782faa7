/** Tells model calls from a program's other traffic. A hook sees every host, so a path alone is seldom proof. */

import { asArray, asObject, isObject, type JsonObject } from '../common/json';
import { apiOf, isModelRoute, modelIn } from '../providers/apis';
import { modelInUrl } from '../providers/endpoints';
import { headerOf, type SentRequest } from './exchange';
import { isVendorHost } from './model-hosts';
import { type LoggedBody, readBody } from './wire/body';

export type Recognised =
  /**
   * - `certain`: a prompt, sent to a model's route.
   * - `likely`: a model and messages, sent to a route that we do not know.
   * - `possible`: a route that other services use too. It is a model call if its reply counts tokens.
   */
  | { kind: 'certain' | 'likely' | 'possible'; body: LoggedBody; prompt: JsonObject }
  /** Reads back a stored response, whose usage may be known only now. */
  | { kind: 'fetch'; id: string }
  /** Sends a prompt to be counted, which is free. */
  | { kind: 'count' }
  /** Calls a model that has no prompt cache, such as one for embeddings. */
  | { kind: 'side' }
  /** Changes what a model's vendor keeps, such as a file or a cache. */
  | { kind: 'store' }
  | { kind: 'unread'; reason: string };

const countRoute = /\/(count[_-]tokens|input_tokens)$|[:/]count-?tokens(:rawPredict)?$/i;
/** A self-hosted server takes a whole prompt here and calls no model. */
const templateRoute = /\/(tokenize|apply-template)$/;
const sideRoute =
  /\/(v\d+|api|openai\/deployments\/[^/]+)\/(embed(dings)?|rerank|moderations|images\/(generations|edits|variations)|audio\/(speech|transcriptions|translations))$|\/model\/[^/]*(embed|rerank)[^/]*\/invoke$|\/models\/[^/]+:(embedContent|batchEmbedContents)$|\/google\/models\/[^/]+:predict$/;
/** Such a reply is a credential, which is never kept. */
const signInRoute = /\/(oauth2?|auth)\/|\/(token|auth_tokens|client_secrets|realtime\/sessions)$/;
/** A vendor's SDK names itself, so its requests are known at any gateway. */
const vendorSdk = /^(Async)?(Azure)?(OpenAI|Anthropic\w*)\/|\bgoogle-genai-sdk\//;
/** Google's SDK does not name itself when it sends a file's bytes. */
const uploadRoute = /\/upload\/v1beta\/files$/;
const fetchRoute = /\/responses\/(resp_[\w-]+)$/;
/** No service but a model's has one of these paths. */
const unmistakableRoute =
  /\/chat\/completions\/?$|\/model\/.+\/(converse|invoke-with)[\w-]*$|:(stream)?(generateContent|rawPredict)$/i;

/** Routes that bill a prompt, in a form that a record cannot hold. */
const unreadRoutes: [RegExp, string][] = [
  [
    /\/v1\/realtime$|\/openai\/realtime$|BidiGenerateContent\w*$|\/invoke-with-bidirectional-stream$/,
    'it is a live audio session',
  ],
  [/^\/google\.[\w.]+\/(Stream)?GenerateContent$/, 'it uses gRPC'],
  [/\/(v1|openai)\/threads(\/thread_\w+)?\/runs$/, 'it uses the Assistants API'],
  [/\/v1\/messages\/batches$|:batchGenerateContent$/, 'it starts a batch, whose usage is in the batch’s results'],
  [/\/v\d+\/ai\/language-model$/, 'it uses the Vercel AI Gateway’s own protocol'],
  [/\/agentAliases\/\w+\/sessions\/[^/]+\/text$/, 'it calls a Bedrock agent'],
];

/** Whether the route alone makes a request worth a look. A WebSocket's method is `GET`. */
export function isModelUrl(method: string, { pathname }: URL): boolean {
  if (method !== 'POST') return method === 'GET' && (fetchRoute.test(pathname) || isModelSocket(pathname));
  return isModelRoute(pathname) || countRoute.test(pathname) || unreadReasonAt(pathname) !== undefined;
}

type RequestLine = Pick<SentRequest, 'method' | 'url' | 'headers'>;

/** Whether a request is a call with no prompt, or may change anything at a model's vendor, whatever its body is. */
export function isForVendor({ method, url, headers }: RequestLine): boolean {
  if (/^(GET|HEAD|OPTIONS)$/.test(method) || signInRoute.test(url.pathname)) return false;
  return (
    sideRoute.test(url.pathname) ||
    uploadRoute.test(url.pathname) ||
    isVendorHost(url.hostname) ||
    vendorSdk.test(headerOf(headers, 'user-agent') ?? '')
  );
}

export const isCountUrl = ({ pathname }: URL) => countRoute.test(pathname);

const isModelSocket = (pathname: string) => /\/responses$|\/realtime$|BidiGenerateContent\w*$/.test(pathname);

/** A quick test of a body that is sent to any other route. */
function mayHoldPrompt(body: Buffer): boolean {
  return body.includes('"model"') && (body.includes('"messages"') || body.includes('"contents"'));
}

export function unreadReasonAt(pathname: string): string | undefined {
  return unreadRoutes.find(([route]) => route.test(pathname))?.[1];
}

/** Returns nothing for other traffic, such as that of a program's tools. */
export function recognise(request: SentRequest): Recognised | undefined {
  return recogniseCall(request) ?? (isForVendor(request) ? { kind: 'store' } : undefined);
}

function recogniseCall(request: SentRequest): Recognised | undefined {
  const { pathname } = request.url;
  if (request.method !== 'POST') {
    const id = request.method === 'GET' ? fetchRoute.exec(pathname)?.[1] : undefined;
    return id === undefined ? undefined : { kind: 'fetch', id };
  }
  if (countRoute.test(pathname)) return { kind: 'count' };
  if (sideRoute.test(pathname)) return { kind: 'side' };
  const reason = unreadReasonAt(pathname);
  if (reason) return { kind: 'unread', reason };
  const isKnownRoute = isModelRoute(pathname);
  if (!isKnownRoute && (templateRoute.test(pathname) || !mayHoldPrompt(request.body))) return undefined;

  let body: LoggedBody | undefined;
  try {
    body = readBody(request);
  } catch (error) {
    const isEncoded = isKnownRoute && request.headers['content-encoding'] !== undefined;
    if (!isEncoded && !unmistakableRoute.test(pathname)) return undefined;
    return { kind: 'unread', reason: `its request was not read, because ${(error as Error).message}` };
  }
  if (!body || !isObject(body.value)) {
    return unmistakableRoute.test(pathname) ? { kind: 'unread', reason: 'its request is not JSON' } : undefined;
  }
  const kind = isKnownRoute ? atKnownRoute(body.value, request.url) : atOtherRoute(body.value);
  return kind && { kind, body, prompt: body.value };
}

function atKnownRoute(body: JsonObject, { href, pathname }: URL): 'certain' | 'possible' {
  if (unmistakableRoute.test(pathname)) return 'certain';
  if (hasChatAppMessages(body)) return 'possible';
  // A stored prompt or an Azure deployment needs no model, and a stored conversation needs no input.
  const signs = [
    modelIn(body) !== undefined || modelInUrl(pathname) !== undefined || 'sampling_params' in body,
    apiOf(body, href) !== undefined,
    /\/(v1\w*|deployments\/[^/]+)\/(messages|responses|completions|interactions)$|^\/(completions?|infill)$/.test(
      pathname,
    ),
  ];
  return signs.filter(Boolean).length >= 2 ? 'certain' : 'possible';
}

function atOtherRoute(body: JsonObject): 'likely' | undefined {
  const hasMessages = isObject(asArray(body.messages ?? body.contents)[0]) && !hasChatAppMessages(body);
  return typeof body.model === 'string' && hasMessages ? 'likely' : undefined;
}

/** A chat page sends its own server messages with `parts`, often at Ollama's path, and may name a model as well. */
const hasChatAppMessages = (body: JsonObject) => asObject(asArray(body.messages)[0])?.parts !== undefined;
