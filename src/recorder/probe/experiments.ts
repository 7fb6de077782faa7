import { randomInt } from 'node:crypto';
import type { Cause } from '../../common/causes';
import type { ProbePrompt } from './requests';

/** A few prompts, of which the first only warms the cache. */
export interface Experiment {
  id: 'repeat' | 'clock' | 'growth' | 'tools' | 'expiry';
  /** What a working cache does. */
  claim: string;
  prompts: ProbePrompt[];
  /** Why the later prompts should miss. Absent if they should hit. */
  miss?: Cause;
  /** The wait before each later prompt, in place of the usual pause. */
  waitMs?: number;
}

/** Well above the shortest prompt that any provider caches. */
const PROMPT_TOKENS = 7000;
/** Gemini 4 bills the end of the previous request again when a turn adds under 2,050 tokens. */
const TURN_TOKENS = 2200;
const ASK = 'Reply with the one word OK.';

/** Common short words, so that each is about one token for any model. */
const words = (
  'air bank bird boat book box city coin day door farm field fire fish game glass hand hill home key lake land ' +
  'leaf light line map milk moon name night page park rain road rock room salt sand sea ship snow song star stone ' +
  'sun table time town tree wall water wind wood word year'
).split(' ');

/** Random text, so that no experiment can read what another one, or an earlier probe, wrote. */
function filler(tokens: number): string {
  return Array.from({ length: tokens }, () => words[randomInt(words.length)]).join(' ');
}

/** The estimate is high on purpose, because newer Claude models sometimes split even a common word. */
export function tokensOf({ system, turns }: ProbePrompt): number {
  return [system, ...turns].join(' ').split(' ').length * 1.25;
}

export function planExperiments(expiryMinutes?: number): Experiment[] {
  const fresh = (): ProbePrompt => ({ tools: [], system: filler(PROMPT_TOKENS), turns: [ASK] });
  const [repeated, timed, growing, expiring] = [fresh(), fresh(), fresh(), fresh()];
  const turns = [ASK, `${filler(TURN_TOKENS)}\n${ASK}`, `${filler(TURN_TOKENS)}\n${ASK}`];
  const at = (time: number) => ({ ...timed, system: `Current time: ${new Date(time).toISOString()}\n${timed.system}` });
  // The bulk is in a message, which follows the tools whether a provider puts them before the system prompt or after.
  const tooled = { system: filler(20), turns: [`${filler(PROMPT_TOKENS)}\n${ASK}`] };
  const tools = ['look_up', 'set_aside'];

  const experiments: Experiment[] = [
    { id: 'repeat', claim: 'the same request twice hits', prompts: [repeated, repeated] },
    {
      id: 'clock',
      claim: 'a timestamp in the system prompt misses',
      prompts: [at(Date.now()), at(Date.now() + 5000)],
      miss: 'volatile-time',
    },
    {
      id: 'growth',
      claim: 'each turn reads the one before',
      prompts: turns.map((_, last) => ({ ...growing, turns: turns.slice(0, last + 1) })),
    },
    {
      id: 'tools',
      claim: 'swapping two tools misses',
      prompts: [
        { ...tooled, tools },
        { ...tooled, tools: tools.toReversed() },
      ],
      miss: 'tools-reordered',
    },
  ];
  if (expiryMinutes === undefined) return experiments;
  const claim = `an entry expires within ${expiryMinutes} min`;
  const waitMs = expiryMinutes * 60_000;
  return [...experiments, { id: 'expiry', claim, prompts: [expiring, expiring], miss: 'ttl-expired', waitMs }];
}
