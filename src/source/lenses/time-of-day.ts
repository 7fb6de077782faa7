/** Tells a clock that shows the time of day from one that shows only the date, which costs one miss a day. */

import type { Program } from '../flow/program';
import { type TraceStep, wayOf } from '../flow/step';
import { trace } from '../flow/trace';
import { argumentsOf, type Node, receiverOf, targetOf } from '../languages/syntax';
import { contains } from '../text/flat';

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'));

const TIME_OF_DAY = anyOf(
  // The formats of strftime, of Go, and of the JavaScript date libraries.
  /%-?[HIMSTXRcfsr]/,
  /\b(?:15|0?3):04/,
  /[Hh]:mm/,
  /\b(?:hour|minute|second)\b|timeStyle|TimeString/,
  /split\(['"]T['"]\)(?:\[-?1\]|\.pop|\.at\(-?1\))/,
);
const DATE = anyOf(
  /%-?[YymBbdeAaFDxjZ]/,
  /2006/,
  /YYYY|yyyy|MMM|EEE|dddd/,
  /DateTimeFormat|dateStyle|\b(?:weekday|year|month|day)['"]?:/,
  /\bdate\.today\(/,
  /\.(?:date|date_naive|year|month|day|weekday|tzname|tzinfo|Year|Month|Day|Weekday|DateOnly)\b/,
  /\.(?:get(?:UTC)?(?:FullYear|Month|Date|Day)|to(?:Locale)?DateString|toISODate|plainDateISO)\b/,
  // The start of an ISO string.
  /\.(?:slice|substring|substr)\(0, ?(?:10|7|4)\)|\[0?:(?:10|7|4)\]|split\(['"]T['"]\)/,
);

/** Longer code than this is more than the formatting of one value. */
const MAX_CODE = 400;
const MAX_FORMAT_STEPS = 30;

/** Whether the code that formats a clock leaves out the time of day. */
export function showsOnlyDate(code: string): boolean {
  return DATE.test(code) && !TIME_OF_DAY.test(code);
}

/** The code that formats a clock on its way, with the formats that this code takes from elsewhere. */
export async function formattingOf(program: Program, clock: TraceStep): Promise<string> {
  const code: string[] = [];
  for (const step of wayOf(clock)) {
    const { document, node, frame } = step;
    // The format of an f-string stands beside its value.
    const whole = node.parent?.type === 'interpolation' ? node.parent : node;
    const isFormatting = whole !== node || node.kind === 'call' || node.kind === 'member';
    if (!isFormatting || whole.end - whole.start > MAX_CODE) continue;
    code.push(document.slice(whole) + indexTaken(step));

    const operands = [receiverOf(node) ?? [], argumentsOf(node), whole === node ? [] : whole.children].flat();
    const starts = operands
      .filter((operand) => operand.kind !== 'string' && !contains(operand, clock.node))
      .map((operand) => ({ document, node: operand, frame, depth: 'content' as const }));
    for (const found of await trace(program, starts, { under: (depth) => depth, maxSteps: MAX_FORMAT_STEPS })) {
      if (isFormat(found.node)) code.push(found.document.slice(found.node));
    }
  }
  return code.join('\n');
}

function isFormat({ kind, start, end }: Node): boolean {
  return (kind === 'string' || kind === 'object') && end - start <= MAX_CODE;
}

/** In `[day, time] = parts`, the variable `time` stands for `parts[1]`. */
function indexTaken({ document, to }: TraceStep): string {
  const names = to?.node.kind === 'assign' ? (targetOf(to.node)?.children ?? []) : [];
  const index = names.findIndex((name) => document.slice(name) === to?.to?.document.slice(to.to.node));
  return index < 0 ? '' : `[${index}]`;
}
