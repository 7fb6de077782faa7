/** Writes a Llama model with seeded random weights in GGUF, small enough to run anywhere. Its replies are noise. */
import fs from 'node:fs';

const [WIDTH, HIDDEN, HEADS, CONTEXT, ALIGNMENT] = [32, 64, 2, 16_384, 32];

/** ChatML, with the tools after the system prompt, and one argument for `chat_template_kwargs` to set. */
const TEMPLATE = `{%- if persona %}<|im_start|>system
{{ persona }}<|im_end|>
{% endif %}{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content }}{% if loop.first and tools %}
{{ tools | tojson }}{% endif %}<|im_end|>
{% endfor %}{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const f32 = (value) => Buffer.from(Float32Array.of(value).buffer);
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
/** GGUF's code for each type of value, and how to write one. */
const types = { u32: [4, u32], i32: [5, u32], f32: [6, f32], text: [8, text] };

function field([name, type, value]) {
  const [code, write] = types[type];
  return Array.isArray(value)
    ? [text(name), u32(9), u32(code), u64(value.length), ...value.map(write)]
    : [text(name), u32(code), write(value)];
}

/** Each of `words` is one token, and any other text is one token for each character. */
function vocabulary(words) {
  const [NORMAL, UNKNOWN, CONTROL, BYTE] = [1, 2, 3, 6];
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);
  const letters = Array.from({ length: 94 }, (_, i) => String.fromCharCode(33 + i));
  const starts = words.flatMap((word) => Array.from({ length: word.length + 1 }, (_, i) => `▁${word.slice(0, i)}`));
  return [
    ['<unk>', UNKNOWN],
    ...['<s>', '<|im_end|>', '<|im_start|>'].map((token) => [token, CONTROL]),
    ...bytes.map((token) => [token, BYTE]),
    ...[...new Set([...letters, ...starts])].map((token) => [token, NORMAL]),
  ];
}

export function writeTinyModel(file, words) {
  const tokens = vocabulary(words);
  const fields = [
    ['general.architecture', 'text', 'llama'],
    ['general.file_type', 'u32', 0],
    ['llama.context_length', 'u32', CONTEXT],
    ['llama.embedding_length', 'u32', WIDTH],
    ['llama.feed_forward_length', 'u32', HIDDEN],
    ['llama.block_count', 'u32', 1],
    ['llama.attention.head_count', 'u32', HEADS],
    ['llama.attention.head_count_kv', 'u32', HEADS],
    ['llama.attention.layer_norm_rms_epsilon', 'f32', 1e-5],
    ['tokenizer.ggml.model', 'text', 'llama'],
    ['tokenizer.ggml.tokens', 'text', tokens.map(([token]) => token)],
    ['tokenizer.ggml.scores', 'f32', tokens.map(([token]) => token.length)],
    ['tokenizer.ggml.token_type', 'i32', tokens.map(([, type]) => type)],
    ['tokenizer.ggml.bos_token_id', 'u32', 1],
    ['tokenizer.ggml.eos_token_id', 'u32', 2],
    ['tokenizer.chat_template', 'text', TEMPLATE],
  ];
  const shapes = Object.entries({
    token_embd: [WIDTH, tokens.length],
    output_norm: [WIDTH],
    output: [WIDTH, tokens.length],
    'blk.0.attn_norm': [WIDTH],
    'blk.0.attn_q': [WIDTH, WIDTH],
    'blk.0.attn_k': [WIDTH, WIDTH],
    'blk.0.attn_v': [WIDTH, WIDTH],
    'blk.0.attn_output': [WIDTH, WIDTH],
    'blk.0.ffn_norm': [WIDTH],
    'blk.0.ffn_gate': [WIDTH, HIDDEN],
    'blk.0.ffn_up': [WIDTH, HIDDEN],
    'blk.0.ffn_down': [HIDDEN, WIDTH],
  });

  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 0x7fffffff) / 0x7fffffff - 0.5;
  const header = [Buffer.from('GGUF'), u32(3), u64(shapes.length), u64(fields.length), ...fields.flatMap(field)];
  const weights = [];
  let offset = 0;
  for (const [name, shape] of shapes) {
    const values = Float32Array.from({ length: shape[0] * (shape[1] ?? 1) }, random);
    // The model must write only whole words, as servers refuse a reply that is not valid UTF-8.
    if (name === 'output') values.fill(0, 0, WIDTH * tokens.findIndex(([token]) => token.startsWith('▁')));
    header.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset));
    weights.push(Buffer.from(values.buffer));
    offset += values.byteLength;
  }
  const head = Buffer.concat(header);
  const padding = Buffer.alloc((ALIGNMENT - (head.length % ALIGNMENT)) % ALIGNMENT);
  fs.writeFileSync(file, Buffer.concat([head, padding, ...weights]));
}
