import type { Document } from '../document';
import { isDecoy } from '../files/roles';
import type { TraceStep } from '../flow/step';
import { TextFlow, templateAt } from '../flow/texts';
import { contains } from '../text/flat';
import { holesOf, type Template } from '../text/template';
import { recogniserOf } from './prompts';

/** A file with more values in its prompts is generated. */
const MAX_VALUES = 200;

/** The templates of a file that are prompts: those that look like one, and those whose text flows into one. */
export function promptsOf(document: Document): Promise<Set<Template>> {
  return document.derived(promptsIn);
}

async function promptsIn(document: Document): Promise<Set<Template>> {
  const recogniser = recogniserOf(document);
  const prompts = document.outline.templates.filter((template) => recogniser.useOf(template));
  if (isDecoy(document.role)) return new Set(prompts);

  const { earlyCode, userCode } = recogniser;
  const values = prompts
    .filter((template) => recogniser.useOf(template) === 'early')
    .flatMap(({ parts }) => holesOf(parts).flatMap(({ value }) => value ?? []));
  // The values in a user's message are mostly data, so only the message's own text is followed.
  const isUsersText = (step: TraceStep) =>
    templateAt(step) !== undefined && !userCode.some((code) => contains(code, step.node));
  const flow = new TextFlow([document]);
  const steps = [
    ...(await flow.stepsTo(document, [...earlyCode, ...values].slice(0, MAX_VALUES))),
    ...(await flow.stepsTo(document, userCode.slice(0, MAX_VALUES), isUsersText)),
  ];
  const reached = steps.flatMap((step) => (step.loose ? [] : (templateAt(step) ?? [])));
  return new Set([...prompts, ...reached.filter(({ node }) => recogniser.useAt(node!) !== 'none')]);
}
