import { asString, type JsonObject } from '../../common/json';
import { anthropic } from './anthropic';
import type { Api } from './api';
import { chat } from './chat';
import { completions } from './completions';
import { converse } from './converse';
import { gemini } from './gemini';
import { interactions } from './interactions';
import { ollama } from './ollama';
import { responses } from './responses';

export type { Api } from './api';

/** The first API that recognises a body wins. So `chat`, `responses` and `completions` follow those that copy them. */
export const apis: readonly Api[] = [gemini, converse, anthropic, ollama, chat, interactions, responses, completions];

const routes = apis.map((api) => ({ api, route: new RegExp(`(?:${api.routes.source})/?$`, 'i') }));

/** Whether a POST to this path is a call that we can read. */
export function isModelRoute(pathname: string): boolean {
  return apiAt(pathname) !== undefined;
}

/** The API that is usually served at this path. */
export function apiAt(pathname: string): Api | undefined {
  return routes.find(({ route }) => route.test(pathname))?.api;
}

/** The API in whose shape this request body is. None if the body holds no prompt. */
export function apiOf(body: JsonObject, url: string): Api | undefined {
  return apis.find((api) => api.recognises(body, url));
}

const modelKeys = ['model', ...apis.flatMap((api) => api.modelKey ?? [])];

/** The model that a request's body names. An SDK's parameters may mix the fields of two APIs. */
export function modelIn(body: JsonObject): string | undefined {
  for (const key of modelKeys) if (body[key] != null) return asString(body[key]);
  return undefined;
}

/** The id of the stored response or conversation that this body adds to. */
export function continuesId(body: JsonObject): string | undefined {
  for (const api of apis) {
    const id = asString(api.continuedId?.(body));
    if (id !== undefined) return id;
  }
  return undefined;
}
