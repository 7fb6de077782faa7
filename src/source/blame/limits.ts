/** Compares a window's limit with the request. A limit that the history never reached has dropped nothing. */

import type { Document } from '../document';
import { bindingsAt, isParameter } from '../flow/scopes';
import { type Node, receiverOf, visit } from '../languages/syntax';
import type { BlameQuery } from '../types';
import type { Clue } from './evidence';
import type { Inquiry } from './inquiry';

const NUMBER = /^\d[\d_]*$/;
const MEASURES_TEXT = /token|char|budget|size|byte/i;
/** Smaller numbers are offsets. Larger numbers count text, whatever their names are. */
const [LEAST, MOST_MESSAGES] = [3, 500];
/** A token seldom has more characters than this. */
const CHARACTERS_PER_TOKEN = 6;

/** The evidence in the one number that some code uses as its limit. */
export function limitClues(inquiry: Inquiry, document: Document, node: Node): Clue[] {
  const [limit, ...others] = numbersIn(document, node);
  if (limit === undefined || others.length > 0) return [];
  const code = document.slice(node);
  const unit = /token/i.test(code) ? 'tokens' : MEASURES_TEXT.test(code) || limit > MOST_MESSAGES ? 'text' : 'messages';
  const fit = inquiry.observe(({ query }) => fitOf(limit, unit, query));
  if (fit === 'unreached') return [{ name: 'limitUnreached' }];
  return fit === 'unknown' ? [] : [{ name: 'limitFits', times: fit === 'exact' ? 1 : 0.5 }];
}

function fitOf(limit: number, unit: 'tokens' | 'text' | 'messages', { size }: BlameQuery) {
  if (!size) return 'unknown';
  // The margins allow for a program's own way to count, and for messages that an API merges.
  if (unit !== 'messages')
    return limit > size.tokens * (unit === 'tokens' ? 2 : CHARACTERS_PER_TOKEN) ? 'unreached' : 'unknown';
  if (limit > 2 * size.messages + 2) return 'unreached';
  // The new question may come after the window. A window may also count exchanges, or start at a user's message.
  const over = size.messages - limit;
  if (over === 0 || over === 1) return 'exact';
  return Math.abs(over) <= 2 || Math.abs(over - limit) <= 1 ? 'near' : 'unknown';
}

/** The numbers that code writes out, or names by a constant of its file. The list that the code cuts is left out. */
function numbersIn(document: Document, code: Node): number[] {
  const cut = code.kind === 'call' ? receiverOf(code) : code.kind === 'pair' ? undefined : code.children[0];
  const numbers = new Set<number>();
  visit(code, (node) => {
    if (node === cut && code.kind !== 'binary' && code.type !== 'comparison_operator') return false;
    const bindings = node.kind === 'name' ? bindingsAt(document, document.slice(node), node) : [];
    // A caller may override a parameter's default, and a variable that is set twice has no one value.
    const value = bindings.length === 1 && !isParameter(bindings[0]!) ? bindings[0]!.value : node;
    const text = value?.children.length === 0 ? document.slice(value) : '';
    if (NUMBER.test(text)) numbers.add(Number(text.replaceAll('_', '')));
    return node.kind !== 'string';
  });
  return [...numbers].filter((number) => number >= LEAST);
}
