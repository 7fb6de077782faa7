/** Gives the fix in the terms of the program's own framework or SDK, or of the agent tool that sent the request. */

import { plainKey } from '../flow/fields';
import type { Fix } from '../types';
import type { SuspectPlace } from './evidence';
import type { Framework, Snippet } from './frameworks';
import { apiFixes, agentTools } from './plain-fixes';
import type { Inquiry } from './inquiry';
import { frameworksOf, nameAt } from './options';
import type { Symptom } from './symptom';

const API_NAMES = {
  anthropic: 'the Anthropic API',
  chat: 'the OpenAI API',
  responses: 'the OpenAI API',
  gemini: 'the Gemini API',
  bedrock: 'Bedrock',
};

export async function fixFor(
  inquiry: Inquiry,
  symptom: Symptom | undefined,
  culprit?: SuspectPlace,
): Promise<Fix | undefined> {
  const { query } = inquiry;
  const { cause, api, agentTool, wantsLongerLifetime, cache } = query;
  // No setting helps where nothing is ever cached.
  if (cache?.writes === 'never') return undefined;
  if (cause === 'ttl-expired' && !wantsLongerLifetime) return undefined;
  if (agentTool) {
    const { name, language, settings } = agentTools[agentTool];
    const setting = settings.find((one) => one.cause === cause && (one.when?.(query) ?? true));
    return setting && { tool: name, action: 'set', code: setting.code, language };
  }
  if (!symptom && cause !== 'ttl-expired') return undefined;
  const steps = await inquiry.steps(
    symptom?.wanted ?? { fields: ['system', 'messages'], settings: ['cachecontrol'], content: true },
  );
  const language = steps[0]?.document.outline.grammar?.family;
  if (language !== 'javascript' && language !== 'python') return undefined;
  const isDone = ({ done }: Snippet) =>
    done !== undefined &&
    steps.some(
      (step) =>
        done.test(plainKey(nameAt(step))) ||
        (step.to?.depth === 'request' && done.test(`request ${plainKey(nameAt(step))}`)),
    );
  const fixOf = (tool: string, snippet: Snippet | undefined): Fix | undefined => {
    const code = snippet?.[language];
    return code === undefined || isDone(snippet!) ? undefined : { tool, action: snippet!.action, code, language };
  };
  const fitting = (fixes: Framework['fixes']) =>
    fixes.find(
      ({ causes, apis, when }) => causes.includes(cause) && apis.some((one) => one === api) && (when?.(query) ?? true),
    );

  const used = frameworksOf(steps);
  const { option, step } = culprit ?? {};
  if (option && step) {
    const tool = used.find(({ options }) => options.includes(option))!.name;
    if (option.fix || option.byDefault) return fixOf(tool, option.fix);
    return { tool, action: 'remove', code: step.node.kind === 'call' ? `${nameAt(step)}(…)` : nameAt(step), language };
  }
  if (used.length === 0) return api && fixOf(API_NAMES[api], fitting(apiFixes));
  const framework = used.find(({ fixes }) => fitting(fixes));
  return framework && fixOf(framework.name, fitting(framework.fixes));
}
