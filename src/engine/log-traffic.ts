import { cacheable, scaleOf, surviving } from '../analysis/cache/edit-cost';
import { cacheModelOf } from '../analysis/cache/models';
import { usageOrPrediction } from '../analysis/ledger/money';
import { Pair } from '../analysis/compare/pair';
import type { Turn } from '../analysis/turn';
import type { Cause } from '../common/causes';
import { lazily } from '../common/lazily';
import { append } from '../common/maps';
import { stringsOf } from '../providers/fields';
import { wasteOf } from '../providers/prices';
import type { Prompt } from '../providers/prompt';
import type { BlameQuery, PromptText } from '../source/types';
import { changeFor, keyOf } from './diff';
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

  private sampled = new Map<Turn, Prompt | undefined>();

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
    const byAgent = new Map<number, Turn[]>();
    for (let index = turns.length - 1; index >= 0; index--) {
      const turn = turns[index] as Turn;
      const variants = byAgent.get(turn.agent) ?? [];
      const isNew =
        variants.length < SAMPLES_PER_AGENT && variants.every(({ staticHash }) => staticHash !== turn.staticHash);
      if (turn.hasPrompt && isNew && (variants.length > 0 || byAgent.size < SAMPLES)) append(byAgent, turn.agent, turn);
    }
    // Every agent has its say before any has a second.
    const lists = [...byAgent.values()];
    const samples = [...lists.flatMap((list) => list.slice(0, 1)), ...lists.flatMap((list) => list.slice(1))].slice(
      0,
      SAMPLES,
    );
    this.sampled = new Map(samples.map((turn) => [turn, this.sampled.get(turn)]));
    return samples.sort((a, b) => b.index - a.index).map(({ id }) => id);
  }

  texts(id: number): Texts {
    const prompt = this.promptOf(this.session().store.index.turns[id]);
    return prompt ? this.textsOf(prompt) : [];
  }

  /** The samples' prompts are held on to, as the lenses ask for them on every keystroke. */
  private promptOf(turn: Turn | undefined): Prompt | undefined {
    const prompt = turn && (this.sampled.get(turn) ?? this.session().store.prompts.prompt(turn));
    if (turn && this.sampled.has(turn)) this.sampled.set(turn, prompt);
    return prompt;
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
    const turn = store.index.turns[id];
    const obstacle = turn && this.session().summary.ledger.obstacle(turn, problem);
    if (!turn?.parent || (obstacle ? blameless.has(obstacle.cause) && !turn.diverges : !turn.diverges))
      return undefined;
    const pair = Pair.of(turn, store.prompts);
    if (!pair || obstacle?.cause === 'compaction') return undefined;
    const [texts, earlierTexts] = [lazily(() => this.textsOf(pair.later)), lazily(() => this.textsOf(pair.earlier))];
    const query = (found: Omit<BlameQuery, 'texts' | 'earlierTexts'>): BlameQuery => ({
      ...found,
      model: turn.facts.route.model,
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
    const turn = store.index.turns[id];
    const prompt = this.promptOf(turn);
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
      cacheWrite: cacheModelOf(prompt.rules).usesBreakpoints ? tokens : 0,
      longWrite: long ? tokens : 0,
    };
    return { tokens, usd: rates ? wasteOf(tokens, rewritten, rates) : null };
  }

  counter(id?: number) {
    const { store, estimates } = this.session();
    return estimates.counter(id === undefined ? undefined : store.index.turns[id]);
  }
}
