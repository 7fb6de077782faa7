/** Returns nothing for what is not text or bytes, such as a stream or a callback. */
export function bytesOf(chunk: unknown, encoding?: unknown): Buffer | undefined {
  if (ArrayBuffer.isView(chunk)) return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (typeof chunk !== 'string') return undefined;
  return Buffer.from(chunk, typeof encoding === 'string' && Buffer.isEncoding(encoding) ? encoding : 'utf8');
}
