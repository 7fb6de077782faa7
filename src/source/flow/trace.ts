/**
 * Follows a value backwards, through variables, calls, fields and imports, to all the code that can shape it. The
 * likeliest ways are followed first, so a large program gives a part of the answer in bounded time.
 */

import { child, isShortCircuit, valueOf } from '../languages/syntax';
import type { Program } from './program';
import { classOf, decoratorsOf, isSelf, returnsOf, testOf, valueOfBlock } from './scopes';
import type { Guide, TraceStart, TraceStep } from './step';
import { Tracer } from './tracer';
import { followVariable } from './follow-variables';
import { followField, followMember } from './follow-fields';
import { followCall } from './follow-calls';

/** All the steps that lead to these starts, likeliest first. */
export function trace(
  program: Program | { program: Program },
  starts: TraceStart[],
  guide: Guide,
): Promise<TraceStep[]> {
  const tracer = new Tracer('program' in program ? program.program : program, guide);
  return tracer.run(starts, (step) => follow(tracer, step));
}

async function follow(tracer: Tracer, step: TraceStep): Promise<void> {
  const { document, node, keys } = step;
  // A receiver that is used whole, as one of a map type is in Go, is a variable like any other.
  if (isSelf(document, node) && (keys.length > 0 || document.outline.grammar?.constructorName || node.kind !== 'name'))
    return followField(tracer, step, classOf(node));
  if (/^(?:comparison_operator|not_operator|if_clause|type_\w*|\w+_type)$/.test(node.type) && node.kind !== 'name')
    return;
  switch (node.kind) {
    case 'name':
      return followVariable(tracer, step);
    case 'member':
      return followMember(tracer, step);
    case 'call':
      return followCall(tracer, step);
    case 'class':
      return followField(tracer, step, node);
    case 'function':
      // A decorator of a function that is handed on, such as a tool, holds that function's options.
      if (step.frame?.func !== node) for (const one of decoratorsOf(node)) tracer.go(step, one);
      for (const result of returnsOf(document, node)) {
        const returned = result.parent?.kind === 'return' ? tracer.note(step, result.parent) : step;
        if (returned) tracer.go(returned, result);
      }
      return;
    case 'object':
    case 'arguments':
    case 'list':
      return tracer.followEntries(step, node.children);
    case 'each':
    case 'assign':
      return tracer.go(step, valueOf(node));
    case 'block':
      return tracer.go(step, valueOfBlock(node));
    case 'slice':
      return tracer.go(step, child(node, 'operand'));
    case 'branch':
      for (const arm of node.children) if (arm !== testOf(node)) tracer.go(step, arm);
      return;
    case 'comprehension':
      for (const inner of node.children) tracer.go(step, inner, inner.kind === 'each' ? { keys: [], loose: true } : {});
      return;
    case 'binary':
      if (
        /^\s*(?:[!=]==?|[<>]=?|instanceof|in)\s*$/.test(
          document.text.slice(node.children[0]?.end, node.children[1]?.start),
        )
      )
        return;
      if (
        isShortCircuit(node, document.text) &&
        /&&|\band\b/.test(document.text.slice(node.children[0]!.end, node.children[1]!.start))
      )
        return tracer.go(step, node.children[1]);
      break;
    case 'string':
      if (keys.length > 0) return;
      return followString(tracer, step);
    default:
  }
  for (const inner of node.children) tracer.go(step, inner);
}

function followString(tracer: Tracer, step: TraceStep): void {
  const { document, node } = step;
  const depth = tracer.textDepth(step);
  for (const piece of depth ? document.outline.grammar!.string(node, document.text) : []) {
    if (!('text' in piece)) tracer.go(step, piece, { depth });
  }
}
