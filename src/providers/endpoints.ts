/** Where a call goes, and what the user may say about that place. */

/** The program that answers at an endpoint. A `gateway` passes calls on to the model's vendor. */
export type Server = 'llama.cpp' | 'vllm' | 'sglang' | 'ollama' | 'other' | 'gateway';

/** What users can say about an endpoint. docs/providers.md describes each field. */
export interface EndpointSetting {
  server?: Server;
  /** The model whose rules and price apply, where the log has only an alias. */
  model?: string;
  minimumTokens?: number;
  blockTokens?: number;
  lifetimeSeconds?: number;
}

/** By the start of the URL, such as `http://localhost:8080`. */
export type EndpointSettings = Record<string, EndpointSetting>;

/** Where calls go. Calls to the same place share one object, whatever their method or query. */
export interface Endpoint {
  /** Empty where the log has no URL. */
  readonly host: string;
  /** Empty unless the URL names one. */
  readonly port: string;
  /** Azure's deployment, or Vertex's project and location. */
  readonly deployment: string;
  /** The price library's name for the company that runs the host. None for a host that we do not know. */
  readonly operator: string | undefined;
  /** The host is this machine, or is on a private network. */
  readonly isPrivate: boolean;
  /** The operator has promised to keep the call in one region, which costs more for some models. */
  readonly isRegional: boolean;
  readonly isChatCompletions: boolean;
  /** The server, where the user or the log names it. */
  readonly server: Server | undefined;
  readonly setting: EndpointSetting | undefined;
}

/** Gemini and Bedrock name the model in the URL. */
export function modelInUrl(path: string): string | undefined {
  const model = /\/models\/([^/:]+):/.exec(path)?.[1] ?? /\/model\/(.+)\/(converse|invoke)/.exec(path)?.[1];
  return model?.replace(/%3A/gi, ':').replace(/%2F/gi, '/');
}
