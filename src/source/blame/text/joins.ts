/**
 * A helper that formats a list, such as recalled notes, does not know where its text goes. The fault is in the line
 * that puts the list into the system prompt.
 */

import { Haystack } from '../../align/haystack';
import type { CodePlace, Document } from '../../document';
import { guardsOf, isLoop } from '../../flow/scopes';
import { enclosing, functionName, type Node, nodeAt } from '../../languages/syntax';
import { contains } from '../../text/flat';
import { holesOf } from '../../text/template';
import { type Carrier, carriersOf } from '../carriers';
import type { Inquiry } from '../inquiry';
import { placeOf } from '../place';
import { ownerOf } from '../purpose';

const PROMPT = /system|prompt|instruction/i;

/** Whether a node runs once for each item of a list. */
export function isRow(document: Document, node: Node): boolean {
  const func = enclosing(node, 'function');
  const comprehension = enclosing(node, 'comprehension');
  return (
    (comprehension !== undefined && enclosing(comprehension, 'function') === func) || func !== ownerOf(document, node)
  );
}

/** Where code in another file joins the rows that a place writes with the rest of the prompt. */
export async function joinOf(inquiry: Inquiry, row: CodePlace): Promise<CodePlace | undefined> {
  const { document } = row;
  const node = document.outline.root && nodeAt(document.outline.root, row);
  const writer = node && ownerOf(document, node);
  if (!writer || /system/i.test(functionName(writer, document.text))) return undefined;
  if (!isRow(document, node) && !guardsOf(document, node).some(isLoop)) return undefined;
  const joins = (await carriersOf(inquiry.sending.program, [row])).flatMap(joinsIn);
  if (joins.length === 0) return undefined;
  // Several prompts may take the same list. Their own words tell which one was sent.
  const best = inquiry.observe(({ query: { after = '' } }) => {
    const prompt = new Haystack(after);
    const fits = joins.map(({ template }) => prompt.sample(template)).map(({ found, absent }) => found - absent);
    const most = Math.max(...fits);
    return most < 0 ? '' : String(fits.indexOf(most));
  });
  const place = best ? joins[Number(best)]!.place : undefined;
  return place?.document === document ? undefined : place;
}

function joinsIn({ document, func, holders, isTest }: Carrier) {
  const name = functionName(func, document.text);
  return document.outline.templates.flatMap((template) => {
    if (isTest || template.parts.length < 2 || !PROMPT.test([name, ...template.names].join())) return [];
    const value = holesOf(template.parts)
      .flatMap((hole) => hole.value ?? [])
      .find((one) => contains(func, one) && holders.some((holder) => contains(one, holder)));
    return value ? { template, place: placeOf(document, value) } : [];
  });
}
