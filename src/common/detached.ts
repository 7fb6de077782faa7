/** A copy that is safe to keep. V8 makes a part of a string a view of the whole, which then stays in memory. */
export function detached(text: string): string {
  return [text.slice(0, 1), text.slice(1)].join('');
}
