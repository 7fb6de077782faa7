/** Spells out each invisible character but the line feed, as in `⟨U+200B⟩`. */
export function visible(text: string): string {
  // The patterns below take a millisecond to load, and most text is ASCII with the punctuation of our own sentences.
  if (!/[^\n -~·…↵⇥]/.test(text)) return text;
  // Characters that draw nothing, pass for a plain space, or steer a terminal or the direction of text.
  const invisible = /(?![\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Noncharacter_Code_Point}\p{Variation_Selector}]/gu;
  return text.replace(invisible, (character, at: number) => {
    const joins = character === '\u200D' || character === '\uFE0F';
    const inEmoji =
      joins && /\p{Extended_Pictographic}\p{Emoji_Modifier}?\uFE0F?$/u.test(text.slice(Math.max(0, at - 5), at));
    return inEmoji ? character : spell(character);
  });
}

export function spell(character: string): string {
  if (character === '\t') return '⇥';
  if (character === '\r') return '␍';
  return `⟨U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}⟩`;
}

/** The same on one line, for quoting in a sentence. */
export function visibleLine(text: string): string {
  return visible(text).replaceAll('\n', '↵');
}
