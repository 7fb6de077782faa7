/** Quotes a word for POSIX shells and for fish, which reads a backslash inside single quotes as an escape. */
export const quote = (text: string) => `'${text.replace(/['\\]/g, "'\\$&'")}'`;
