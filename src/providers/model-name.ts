/** What can be told from a model's name. */

/** The name without what an API or a tool adds to it: Gemini's resource path, and Claude Code's context size. */
export function plainName(model: string): string {
  return model.replace(/^(projects\/.*\/)?models\/|\[1m\]$/gi, '');
}

/** The model without what does not give it a cache of its own: a snapshot's date, or a context size. */
export function cacheName(model: string): string {
  return plainName(model).replace(/([-@](\d{8}|\d{4}-\d\d-\d\d|latest))?(-v\d+:\d+)?$/, '');
}

/** The maker's own name for a model that a gateway or a cloud spells otherwise. */
export function makersName(model: string): string {
  return plainName(model)
    .replace(/^.*\//, '')
    .replace(/^([a-z]+(-[a-z]+)?\.)+(?=[a-z])|-v\d+(:\d+)?$(?<!deepseek-v\d+)|@.*$/g, '');
}

/** The spelling that the tables of models match: lower case, with `-` for `.`, and no gateway's path. */
export function tableName(model: string): string {
  return makersName(model).toLowerCase().replace(/[._ ]/g, '-');
}

/** A file of weights, a quantisation or one of Ollama's tags. No vendor's API names its models so. */
export function isLocalModel(model: string): boolean {
  return /\bgguf\b|\bmlx\b|\b(i?q\d_\w+|awq|gptq|exl\d)\b|:(latest|e?\d+(\.\d+)?b)\b|^(\/|\.{1,2}\/)/i.test(model);
}

/**
 * Open models are named with their size, as in `Llama-3.3-70B`, or by their repository, as in `moonshotai/Kimi-K3`.
 * Many companies serve them, each at its own price.
 */
export function isOpenModel(model: string): boolean {
  const hasSize = /[-_:/](\d+x|[ae])?\d+(\.\d+)?b(?![a-z\d]|-latest)|distill/i.test(model);
  return hasSize || isLocalModel(model) || /\/(DeepSeek|Kimi|Qwen|GLM|Llama|Mistral|Devstral)[^/]*$/.test(model);
}
