/** Names the framework options on the way to the model call that are known to cause the change. */

import { FIELD_WORDS, plainKey } from '../flow/fields';
import { importsOf, wordPattern } from '../flow/program';
import { type TraceStep, wayOf } from '../flow/step';
import { calleeOf, type Node, nameOf, targetOf, valueOf } from '../languages/syntax';
import type { BlameQuery } from '../types';
import type { Clue, SuspectPlace } from './evidence';
import { type Framework, frameworks, type Option } from './frameworks';
import type { Inquiry } from './inquiry';
import { conditionsOf } from '../flow/scopes';
import { isConstant } from './deeds';
import { limitClues } from './limits';
import { placeOf } from './place';
import type { Symptom } from './symptom';

export async function optionSuspects(inquiry: Inquiry, symptom: Symptom): Promise<SuspectPlace[]> {
  const steps = await inquiry.steps(symptom.wanted);
  return frameworksOf(steps).flatMap((framework) =>
    framework.options
      .filter((option) => inquiry.observe(({ query }) => explains(option, query)))
      .flatMap((option) => {
        const names = option.names.split(' ').map(plainKey);
        return steps.flatMap((step): SuspectPlace[] => {
          const name = nameAt(step);
          if (
            !names.includes(plainKey(name)) ||
            isOff(step) !== (option.whenOff ?? false) ||
            (option.byDefault && isHookForOtherField(step, symptom)) ||
            isNamesake(step, name, option) ||
            (option.onlyComputed && isFixed(step))
          )
            return [];
          const weight = option.writes ? 'optionWithItsText' : option.byDefault ? 'optionDefault' : 'option';
          const evidence: Clue[] = [
            { name: weight, reason: { kind: 'option', framework: framework.name, option: name } },
          ];
          const { document, node } = step;
          if (option.isWindow) evidence.push(...limitClues(inquiry, document, node));
          // A window takes the oldest messages, and the other options change messages anywhere.
          if (symptom.task === 'shorten' ? !option.isWindow && !option.byDefault : option.isWindow)
            evidence.push({ name: 'optionSeldom' });
          if (symptom.task === 'select' && isOnChangedTool(step, symptom)) evidence.push({ name: 'namesChange' });
          return [
            {
              place: {
                ...placeOf(document, node),
                start: node.kind === 'call' ? placeOf(document, node).start : node.start,
              },
              kind: 'option',
              evidence,
              step,
              option,
            },
          ];
        });
      }),
  );
}

function explains({ causes, writes }: Option, { cause, before, after, setting }: BlameQuery): boolean {
  return causes.includes(cause) && (!writes || [before, after, setting?.name].some((text) => writes.test(text ?? '')));
}

/** Whether a template only formats what an option chooses. */
export function isFilledBy({ fills }: Option, { step }: SuspectPlace): boolean {
  return fills !== undefined && [...wayOf(step)].some((one) => plainKey(nameAt(one)) === plainKey(fills));
}

/** The frameworks that the files of a trace import. */
export function frameworksOf(steps: TraceStep[]): Framework[] {
  const documents = new Set(steps.flatMap(({ document, to }) => [document, to?.document ?? document]));
  const modules = [...documents].flatMap((document) => document.derived(importsOf).map(({ module }) => module));
  return frameworks.filter((framework) => modules.some((module) => framework.modules.test(module)));
}

/** The key that a step sets, or the function that it calls, by the name in the function's own module. */
export function nameAt({ document, node }: TraceStep): string {
  const named: Node | undefined =
    node.kind === 'call'
      ? calleeOf(node)
      : node.kind === 'pair'
        ? targetOf(node)
        : node.parent?.kind === 'object'
          ? (targetOf(node) ?? node)
          : undefined;
  const name = nameOf(named, document.text);
  const isImported = node.kind === 'call' && named?.kind === 'name';
  return (isImported && document.derived(importsOf).find(({ local }) => local === name)?.name) || name;
}

function isOff({ document, node }: TraceStep): boolean {
  const value = node.kind === 'pair' ? valueOf(node) : undefined;
  return (
    value !== undefined &&
    /^(?:false|False|None|undefined|null|\[\]|\{\s*enabled: false[^]*)$/.test(document.slice(value))
  );
}

/** Whether an option is set in the definition of a tool that came or went. */
function isOnChangedTool({ document, node }: TraceStep, { names = [] }: Symptom): boolean {
  const holder = node.parent ?? node;
  const decorated = holder.parent?.parent?.parent;
  const code = document.slice(decorated?.type === 'decorated_definition' ? decorated : holder).slice(0, 1500);
  return names.some((name) => wordPattern(name).test(code));
}

/** A hook such as `prepareStep` changes only what its code speaks of. */
function isHookForOtherField({ document, node }: TraceStep, symptom: Symptom): boolean {
  const hook = node.kind === 'pair' ? valueOf(node) : undefined;
  if (hook?.kind !== 'function' || symptom.wanted.fields.length === 0) return false;
  return !symptom.wanted.fields.some((field) => FIELD_WORDS[field].test(document.slice(hook)));
}

/** A constant is still computed where it is one of several that a function may return. */
function isFixed({ document, node }: TraceStep): boolean {
  const value = node.kind === 'pair' ? valueOf(node) : undefined;
  return value !== undefined && isConstant(document, value) && conditionsOf(document, node).length === 0;
}

/** A program's own `trimMessages` is logic, and is read as such. */
function isNamesake({ document, node }: TraceStep, name: string, option: Option): boolean {
  // The name of a class is never a key.
  if (node.kind !== 'call')
    return option.names.split(' ').some((one) => /^[A-Z]/.test(one) && plainKey(one) === plainKey(name));
  if (calleeOf(node)?.kind === 'member') return false;
  const callee = nameOf(calleeOf(node), document.text);
  const module = document.derived(importsOf).find(({ local }) => local === callee)?.module;
  return !frameworks.some(({ modules }) => modules.test(module ?? ''));
}
