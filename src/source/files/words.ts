/**
 * Words, as the search sees them: runs of letters without case, split at `camelCase` humps; each Chinese character is a
 * word. Escapes are undone, so that a string in source has the words of the text that it writes.
 */

const UNICODE_ESCAPE = /^u[\da-f]{4}/i;

function mix(hash: number): number {
  const mixed = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  return mixed ^ (mixed >>> 13);
}

/** The hash of each word. */
export function wordsOf(text: string): Int32Array {
  const out = new Int32Array(text.length);
  let count = 0;
  let hash = 0;
  let afterLower = false;
  for (let i = 0; i < text.length; i++) {
    let code = text.charCodeAt(i);
    if (code >= 97 && code <= 122) {
      hash = Math.imul(hash ^ code, 0x01000193) | 1;
      afterLower = true;
      continue;
    }
    if (code === 92) {
      const escaped = text.charCodeAt(i + 1) === 117 && UNICODE_ESCAPE.test(text.slice(i + 1, i + 6));
      code = escaped ? parseInt(text.slice(i + 2, i + 6), 16) : 32;
      i += escaped ? 5 : 'nrt\\'.includes(text[i + 1] ?? ' ') ? 1 : 0;
    }
    const upper = code >= 65 && code <= 90;
    const letter = upper || (code >= 0xc0 && code < 0x2000);
    if (hash !== 0 && (!letter || (upper && afterLower))) {
      out[count++] = hash;
      hash = 0;
    }
    afterLower = false;
    if (letter) hash = Math.imul(hash ^ (upper ? code + 32 : code), 0x01000193) | 1;
    else if (code >= 0x2e80) out[count++] = code << 1;
  }
  if (hash !== 0) out[count++] = hash;
  return out.subarray(0, count);
}

/** A feature is what a signature records: one word, or two in a row. */
export function single(word: number): number {
  return mix(word);
}

export function pair(first: number, second: number): number {
  return mix((Math.imul(first, 0x9e3779b1) + mix(second)) | 0);
}

/** The features that any text holding this phrase has. */
export function featuresOf(phrase: string, maxWords = Infinity): number[] {
  const words = wordsOf(phrase).subarray(0, maxWords);
  return words.length === 1 ? [single(words[0]!)] : Array.from(words.subarray(1), (word, i) => pair(words[i]!, word));
}

/** Three bits of one word of a signature. The feature's high bits choose the word. */
export function maskOf(feature: number): number {
  return (1 << feature) | (1 << (feature >>> 5)) | (1 << (feature >>> 10));
}

/** A Bloom filter of a text's features, about a quarter of its size. */
export function signatureOf(text: string): Int32Array {
  const words = wordsOf(text);
  const count = words.length;
  const signature = new Int32Array(2 ** Math.ceil(Math.log2(Math.min(2 ** 17, 16 + count / 2))));
  const last = signature.length - 1;
  for (let i = 0; i < count; i++) {
    const one = single(words[i]!);
    signature[(one >>> 15) & last]! |= maskOf(one);
    if (i === 0) continue;
    const two = pair(words[i - 1]!, words[i]!);
    signature[(two >>> 15) & last]! |= maskOf(two);
  }
  return signature;
}

export function hasFeature(signature: Int32Array, feature: number): boolean {
  const mask = maskOf(feature);
  return (signature[(feature >>> 15) & (signature.length - 1)]! & mask) === mask;
}
