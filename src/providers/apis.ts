import { asArray, asObject, type JsonObject } from '../common/json';

/** Where an API keeps the parts of a prompt. Each list holds JSON Pointers, of which the first present is used. */
export interface Api {
  /** The cache rules to assume for a model of no known family. */
  family: 'claude' | 'gemini' | 'generic';
  recognises(body: JsonObject, url: string): boolean;
  tools: string[];
  system: string[];
  history: string[];
}

const apis: Api[] = [
  {
    // Gemini, as sent, as wrapped by Code Assist, and as passed to the SDKs.
    family: 'gemini',
    recognises: (body) => 'contents' in body || 'contents' in (asObject(body.request) ?? {}),
    tools: ['/tools', '/config/tools', '/request/tools'],
    system: [
      '/systemInstruction',
      '/system_instruction',
      '/config/systemInstruction',
      '/config/system_instruction',
      '/request/systemInstruction',
    ],
    history: ['/contents', '/request/contents'],
  },
  {
    // Bedrock Converse, and Nova's InvokeModel body.
    family: 'generic',
    recognises: (body) => 'toolConfig' in body || 'inferenceConfig' in body,
    tools: ['/toolConfig/tools'],
    system: ['/system'],
    history: ['/messages'],
  },
  {
    // Anthropic Messages, on any platform.
    family: 'claude',
    recognises: (body, url) =>
      'messages' in body &&
      (/\/messages(\?|$)/.test(url) ||
        'anthropic_version' in body ||
        'input_schema' in (asObject(asArray(body.tools)[0]) ?? {})),
    tools: ['/tools'],
    system: ['/system'],
    history: ['/messages'],
  },
  {
    // OpenAI Chat Completions and its many copies.
    family: 'generic',
    recognises: (body) => 'messages' in body,
    tools: ['/tools', '/functions'],
    system: ['/system'],
    history: ['/messages'],
  },
  {
    // OpenAI Responses, Gemini Interactions and plain completions.
    family: 'generic',
    recognises: (body) => 'input' in body || 'previous_response_id' in body || typeof body.prompt === 'string',
    tools: ['/tools'],
    system: ['/instructions', '/system_instruction'],
    history: ['/input', '/prompt'],
  },
];

export function apiOf(body: JsonObject, url: string): Api | undefined {
  return apis.find((api) => api.recognises(body, url));
}

const modelRoutes =
  /(?<!\/threads\/[^/]+)\/(messages|completions?|infill|api\/chat|generate|responses(\/compact)?|interactions|cachedContents|converse(-stream)?|invoke(-with-response-stream)?)\/?$|:(stream)?(generateContent|rawPredict)$/i;

/** Whether a POST to this path is a call that we can read. */
export function isModelRoute(pathname: string): boolean {
  return modelRoutes.test(pathname);
}

const keysByPointer = new Map<string, string[]>();

/** The first of these fields that the body has. */
export function firstPresent(body: JsonObject, pointers: string[]): { pointer: string; value: unknown } | undefined {
  for (const pointer of pointers) {
    let keys = keysByPointer.get(pointer);
    if (!keys) keysByPointer.set(pointer, (keys = pointer.split('/').slice(1)));
    let value: unknown = body;
    for (const key of keys) value = asObject(value)?.[key];
    if (value !== undefined && value !== null) return { pointer, value };
  }
  return undefined;
}
