/** What users can say about an endpoint. docs/providers.md describes each field. */
export interface EndpointSetting {
  /** The program that answers there. A `gateway` passes calls on to the model's vendor. */
  server?: 'llama.cpp' | 'vllm' | 'sglang' | 'ollama' | 'gateway';
  /** The model whose rules and price apply, where the log has only an alias. */
  model?: string;
  minimumTokens?: number;
  blockTokens?: number;
  lifetimeSeconds?: number;
}

/** By the start of the URL, such as `http://localhost:8080`. */
export type EndpointSettings = Record<string, EndpointSetting>;
