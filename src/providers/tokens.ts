import { type Block, MEDIA_TOKENS } from './block';
import { fieldsOf, isOpaque, textOf } from './fields';
import type { Prompt } from './prompt';

/** Counts o200k tokens. */
export type Counter = (text: string) => number;

/** The tokenizer is slow on long runs of one character, and a sample of a long text tells its density well enough. */
const [SAMPLE, SAMPLES] = [2000, 16];

/** The tokenizer takes a quarter of a second and 100 MB, so it loads on first use. */
export async function loadCounter(): Promise<Counter> {
  const { countTokens } = await import('gpt-tokenizer/encoding/o200k_base');
  const count = (text: string) => countTokens(text, { disallowedSpecial: new Set() });
  return (text) => {
    if (text.length <= SAMPLE * SAMPLES) return count(text);
    let sampled = 0;
    for (let i = 0; i < SAMPLES; i++) {
      const start = Math.floor((i * (text.length - SAMPLE)) / (SAMPLES - 1));
      sampled += count(text.slice(start, start + SAMPLE));
    }
    return Math.round((sampled * text.length) / (SAMPLE * SAMPLES));
  };
}

/** Estimates the tokens of prompts that have no usage. Prompts share their blocks, and each block is counted once. */
export class TokenEstimator {
  private readonly counted = new WeakMap<Block, number>();

  /** A prompt's text by the model's tokenizer, and what the provider wraps it in. */
  estimate(prompt: Prompt, count: Counter): number {
    const { ratio, tools: toolRatio, toolPreamble, perBlock, perToolUse } = prompt.rules.tokens;
    let total = 0;
    let hasTools = false;
    for (const block of [...prompt.blocks, ...(prompt.parts.trailing ?? [])]) {
      let tokens = this.counted.get(block);
      if (tokens === undefined) this.counted.set(block, (tokens = blockTokens(block, count)));
      hasTools ||= block.kind === 'tool';
      if (block.kind === 'tool') total += tokens * toolRatio;
      else total += tokens * ratio + (block.kind === 'call' || block.kind === 'result' ? perToolUse : perBlock);
    }
    for (const { name, value } of prompt.settings) if (name.endsWith('format')) total += count(value) * toolRatio;
    return Math.round(total + (hasTools ? toolPreamble : 0));
  }
}

function blockTokens(block: Block, count: Counter): number {
  let tokens = 0;
  for (const field of fieldsOf(block.content)) {
    if (!isOpaque(field)) tokens += count(textOf(field)) + (block.kind === 'text' ? 0 : 1);
    else if (block.kind === 'media' || block.kind === 'result') tokens += MEDIA_TOKENS;
  }
  return tokens;
}
