import { cacheable, scaleOf, surviving } from '../analysis/edit-cost';
import { usageOrPrediction } from '../analysis/money';
import { Pair } from '../analysis/pair';
import type { Turn } from '../analysis/turn';
import type { Cause } from '../common/causes';
import { lazily } from '../common/lazily';
import { stringsOf } from '../providers/fields';
import { wasteOf } from '../providers/prices';
import type { Prompt } from '../providers/prompt';
import type { BlameQuery, PromptText } from '../source/types';
import { changeFor, keyOf } from './diff';
import { obstacleOf } from './inspector';
import type { Session } from './session';
import type { Traffic } from './traffic';

/** How many prompts stand for the traffic, and how many of them for one agent. */
const [SAMPLES, SAMPLES_PER_AGENT] = [24, 3];

/** No line of code is to blame for these. */
const blameless = new Set<Cause>([
  'compaction',
  'ttl-expired',
  'concurrent-cold',
  'below-minimum',
  'cache-ignored',
  'server-side',
  'unknown',
]);

type Texts = (PromptText & { block: number })[];

/** `Traffic` over whichever logs are open. */
export class LogTraffic implements Traffic {
  private readonly textsByPrompt = new WeakMap<Prompt, Texts>();

  constructor(private readonly session: () => Session) {}

  get revision(): number {
    return this.session().revision;
  }

  isLog(path: string): boolean {
    return this.session().isLog(path);
  }

  problems() {
    return this.session().summary.problems();
  }

  samples(): number[] {
    const { turns } = this.session().store.timeline;
    const variants = new Map<number, Set<number>>();
    const samples: number[] = [];
    for (let index = turns.length - 1; index >= 0 && samples.length < SAMPLES; index--) {
      const { id, agent, staticHash, hasPrompt } = turns[index] as Turn;
      const seen = variants.get(agent) ?? new Set();
      if (!hasPrompt || seen.has(staticHash) || seen.size >= SAMPLES_PER_AGENT) continue;
      variants.set(agent, seen.add(staticHash));
      samples.push(id);
    }
    return samples;
  }

  texts(id: number): Texts {
    const { store } = this.session();
    const turn = store.turns[id];
    const prompt = turn && store.prompt(turn);
    return prompt ? this.textsOf(prompt) : [];
  }

  private textsOf(prompt: Prompt): Texts {
    let texts = this.textsByPrompt.get(prompt);
    if (!texts) {
      const pointers = prompt.pointers();
      texts = [...prompt.blocks, ...(prompt.parts.trailing ?? [])].flatMap(({ content, role, kind }, block) =>
        stringsOf(content).map(({ pointer, text }) => ({
          path: (pointers[block] ?? '/instructions') + pointer,
          tier: prompt.tierOf(block),
          role: kind === 'result' ? 'tool' : role,
          text,
          block,
        })),
      );
      this.textsByPrompt.set(prompt, texts);
    }
    return texts;
  }

  query(id: number, problem?: string): BlameQuery | undefined {
    const { store } = this.session();
    const turn = store.turns[id];
    const obstacle = turn && obstacleOf(turn, problem);
    if (!turn?.parent || (obstacle ? blameless.has(obstacle.cause) && !turn.diverges : !turn.diverges))
      return undefined;
    const pair = Pair.of(turn, store);
    if (!pair || obstacle?.cause === 'compaction') return undefined;
    const [texts, earlierTexts] = [lazily(() => this.textsOf(pair.later)), lazily(() => this.textsOf(pair.earlier))];
    const query = (found: Omit<BlameQuery, 'texts' | 'earlierTexts'>): BlameQuery => ({
      ...found,
      get texts() {
        return texts();
      },
      get earlierTexts() {
        return earlierTexts();
      },
    });

    const culprit = obstacle && !blameless.has(obstacle.cause) ? obstacle : undefined;
    const change = culprit ? changeFor(pair, culprit) : pair.divergences[0];
    if (change) {
      const { cause, path } = culprit ?? pair.describe(change);
      const { before, after, index, pointer } = change.difference;
      if (pointer === 'role' || pointer === 'block') {
        const [was = '', is = ''] = [change.earlierBlock, change.block].map(
          (block) =>
            block &&
            stringsOf(block.content)
              .map(({ text }) => text)
              .join('\n'),
        );
        return query({ cause, path, before: was, after: is, index: 0 });
      }
      return query(index === undefined ? { cause, path } : { cause, path, before, after, index });
    }
    if (!culprit) return undefined;
    const { cause, path, evidence } = culprit;
    const { name } = evidence;
    if (name === undefined) return query({ cause, path });
    const [before = '', after = ''] = [keyOf(turn.parent, pair.earlier).get(name), keyOf(turn, pair.later).get(name)];
    const pointer = [...pair.later.settings, ...pair.earlier.settings].find(
      (setting) => setting.name === name,
    )?.pointer;
    return query({ cause, path: pointer ?? `/${name}`, setting: { name, before, after } });
  }

  costOfEdit(id: number, path: string, index: number): { tokens: number; usd: number | null } {
    const { store, money } = this.session();
    const turn = store.turns[id];
    const prompt = turn && store.prompt(turn);
    const texts = prompt ? this.textsOf(prompt) : [];
    const at = texts.findIndex((text) => text.path === path);
    const edited = texts[at];
    if (!turn || !prompt || !edited) return { tokens: 0, usd: null };

    let bytes = Buffer.byteLength(edited.text.slice(0, index));
    for (let i = at - 1; texts[i]?.block === edited.block; i--) bytes += Buffer.byteLength(texts[i]?.text ?? '');
    const weight = Math.min(prompt.weightAt(edited.block) + bytes / 4, prompt.weightAt(edited.block + 1));
    const { cache } = store.timeline;
    const scale = scaleOf(turn, prompt, cache);
    const tokens =
      edited.block >= prompt.length
        ? 0
        : Math.max(
            0,
            cacheable(turn, prompt, cache, scale) - surviving(turn, prompt, cache, scale, edited.block, weight),
          );
    const rates = money.rates(turn);
    const long = turn.lifetimeMs === prompt.rules.longLifetimeMs;
    const rewritten = {
      ...usageOrPrediction(turn),
      cacheWrite: prompt.rules.writes === 'anywhere' ? 0 : tokens,
      longWrite: long ? tokens : 0,
    };
    return { tokens, usd: rates ? wasteOf(tokens, rewritten, rates) : null };
  }

  counter(id?: number) {
    const { store, estimates } = this.session();
    return estimates.counter(id === undefined ? undefined : store.turns[id]);
  }
}
