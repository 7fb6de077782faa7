/** An SDK refuses to start without a key, although a replay sends nothing to its vendor. */

import type { Environment } from '../upstreams';

const STAND_IN = 'cacheblame-replay-needs-no-key';

/** For each vendor: the variables to set, and the others that show that the user has a way to sign in. */
const VENDORS: { keys: string[]; others: string[]; onlyWith?: string }[] = [
  { keys: ['ANTHROPIC_API_KEY'], others: ['ANTHROPIC_AUTH_TOKEN'] },
  { keys: ['OPENAI_API_KEY'], others: [] },
  {
    keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    others: ['GOOGLE_API_KEY', 'GOOGLE_APPLICATION_CREDENTIALS'],
  },
  // This token is for Bedrock alone, so the program's other AWS clients are not affected.
  { keys: ['AWS_BEARER_TOKEN_BEDROCK'], others: ['AWS_ACCESS_KEY_ID', 'AWS_PROFILE'] },
  {
    keys: ['AZURE_OPENAI_API_KEY'],
    others: ['AZURE_OPENAI_AD_TOKEN', 'AZURE_CLIENT_ID'],
    onlyWith: 'AZURE_OPENAI_ENDPOINT',
  },
];

/**
 * Returns keys for the vendors that have none in any of the environments. A program may choose its vendor by the keys
 * that it finds, and a replay must choose as its recording did. So with `allOrNone`, one real key means no stand-ins.
 */
export function standInKeys(environments: Environment[], allOrNone: boolean): Record<string, string> {
  const isSet = (name: string) => environments.some((env) => env[name]);
  const lacking = VENDORS.filter(({ keys, others }) => ![...keys, ...others].some(isSet));
  const hasRealKey = VENDORS.some(({ keys }) => keys.some(isSet));
  const wanted = allOrNone && hasRealKey ? [] : lacking.filter(({ onlyWith }) => !onlyWith || isSet(onlyWith));
  return Object.fromEntries(wanted.flatMap(({ keys }) => keys.map((name) => [name, STAND_IN])));
}

/** A program that has no hook may get past every proxy. With these in place of the real keys, it is not billed. */
export function withheldKeys(env: Environment): Record<string, string> {
  const names = [...VENDORS.flatMap(({ keys }) => keys), 'ANTHROPIC_AUTH_TOKEN'];
  return Object.fromEntries(names.filter((name) => env[name]).map((name) => [name, STAND_IN]));
}
