/** The words of an identifier or a phrase, in lower case: `systemPrompt` gives "system prompt". */
export function spaced(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[^a-zA-Z]+/g, ' ')
    .trim()
    .toLowerCase();
}

export function identifiersOf(code: string): string[] {
  return [...new Set(code.match(/[\p{L}_$][\p{L}\d_$]*/gu))];
}

/** Words, as opposed to a key, a path or a format. */
export function wordCount(text: string): number {
  return (text.match(/(?:^|\s)\p{L}[\p{L}']+(?=[\s.,:;!?]|$)|[\u3040-\u9fff]{2}/gu) ?? []).length;
}
