/**
 * A helper that formats a list, such as recalled notes, does not know where its text goes. The fault is in the line
 * that puts the list into the system prompt.
 */

import { Haystack } from '../../align/haystack';
import type { CodePlace } from '../../document';
import { guardsOf, isLoop } from '../../flow/scopes';
import { calleeOf, enclosing, functionName, type Node, nameOf, nodeAt } from '../../languages/syntax';
import { contains } from '../../text/flat';
import { holesOf, type Template } from '../../text/template';
import { type Carrier, carriersOf } from '../carriers';
import type { Inquiry } from '../inquiry';
import { placeOf } from '../place';
import { ownerAt, ownerOf } from '../purpose';

const FILLS = /^(?:format|render\w*|(?:safe_)?substitute)$/;
const PROMPT = /system|prompt|instruction/i;

/** Whether a place is written once for each item of a list. */
export function isRow({ document, ...span }: CodePlace): boolean {
  const node = document.outline.root && nodeAt(document.outline.root, span);
  if (!node) return false;
  const [func, comprehension] = [enclosing(node, 'function'), enclosing(node, 'comprehension')];
  return (
    (comprehension !== undefined && enclosing(comprehension, 'function') === func) ||
    func !== ownerOf(document, node) ||
    guardsOf(document, node).some(isLoop)
  );
}

/** Where another function joins the text that a helper writes with the rest of the prompt. */
export async function joinOf(inquiry: Inquiry, written: CodePlace): Promise<CodePlace | undefined> {
  const writer = ownerAt(written);
  if (!writer || /system/i.test(functionName(writer, written.document.text))) return undefined;
  const carriers = await carriersOf(inquiry.sending.program, [written]);
  const joins = carriers.filter(({ func }) => func !== writer).flatMap(joinsIn);
  if (joins.length === 0) return undefined;
  // Several prompts may take the same list. Their own words tell which one was sent.
  const best = inquiry.observe(({ query: { after = '' } }) => {
    const prompt = new Haystack(after);
    const fits = joins
      .map(({ template }) => template && prompt.sample(template))
      .map((text) => (text ? text.found - text.absent : 0));
    const most = Math.max(...fits);
    return most < 0 ? '' : String(fits.indexOf(most));
  });
  return best ? joins[Number(best)]!.place : undefined;
}

/** The places where a function puts the text into a template, in source order. */
function joinsIn({ document, func, holders, isTest }: Carrier): { template?: Template; place: CodePlace }[] {
  if (isTest) return [];
  const name = functionName(func, document.text);
  const inHoles = document.outline.templates.flatMap((template) => {
    if (template.parts.length < 2 || !PROMPT.test([name, ...template.names].join())) return [];
    const value = holesOf(template.parts)
      .flatMap((hole) => hole.value ?? [])
      .find((one) => contains(func, one) && holders.some((holder) => contains(one, holder)));
    return value ? { template, place: placeOf(document, value) } : [];
  });
  const fills = (holder: Node) => {
    const list = enclosing(holder, 'list');
    if (list && contains(func, list) && /system/i.test(name)) return true;
    const call = holder.parent?.kind === 'pair' ? enclosing(holder, 'call') : undefined;
    return call && FILLS.test(nameOf(calleeOf(call), document.text)) && PROMPT.test(name);
  };
  const inArguments = holders.filter(fills).map((holder) => ({ place: placeOf(document, holder) }));
  return [...inHoles, ...inArguments].sort((a, b) => a.place.start - b.place.start);
}
