/**
 * Text is measured in three ways, which agree only for short English. A plain number fits each of these types, but one
 * type never fits another, so the compiler refuses an index into a string where a count of bytes is wanted.
 */

/** A length or a position in UTF-8. */
export type Bytes = number & { readonly unit?: 'bytes' };

/** A length or a position in a JavaScript string. */
export type Utf16Units = number & { readonly unit?: 'utf-16' };

/** A length or a position in a model's tokens. */
export type Tokens = number & { readonly unit?: 'tokens' };
