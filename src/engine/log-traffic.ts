import { cacheable, scaleOf, surviving } from '../analysis/cache/edit-cost';
import { cacheModelOf } from '../analysis/cache/models';
import { usageOrPrediction } from '../analysis/ledger/money';
import type { Turn } from '../analysis/turn';
import { append } from '../common/maps';
import { stringsOf } from '../providers/fields';
import { wasteOf } from '../providers/prices';
import type { Prompt } from '../providers/prompt';
import type { BlameQuery, PromptString } from '../source/types';
import { BlameQueries } from './blame-query';
import type { Session } from './session';
import type { Traffic } from './traffic';

/** How many prompts stand for the traffic, and how many of them for one agent. */
const [SAMPLES, SAMPLES_PER_AGENT] = [24, 3];

type MappedStrings = (PromptString & { block: number })[];

/** `Traffic` over whichever logs are open. */
export class LogTraffic implements Traffic {
  private readonly textsByPrompt = new WeakMap<Prompt, MappedStrings>();

  private sampled = new Map<Turn, Prompt | undefined>();
  private queries?: { revision: number; current: BlameQueries };

  constructor(private readonly session: () => Session) {}

  get revision(): number {
    return this.session().revision;
  }

  isLog(path: string): boolean {
    return this.session().isLog(path);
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

  timeOf(id: number): number | undefined {
    return this.session().store.index.turns[id]?.facts.time;
  }

  texts(id: number): MappedStrings {
    const prompt = this.promptOf(this.session().store.index.turns[id]);
    return prompt ? this.textsOf(prompt) : [];
  }

  /** The samples' prompts are held on to, as the lenses ask for them on every keystroke. */
  private promptOf(turn: Turn | undefined): Prompt | undefined {
    const prompt = turn && (this.sampled.get(turn) ?? this.session().store.prompts.prompt(turn));
    if (turn && this.sampled.has(turn)) this.sampled.set(turn, prompt);
    return prompt;
  }

  private textsOf(prompt: Prompt): MappedStrings {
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
    const session = this.session();
    if (this.queries?.revision !== session.revision) {
      this.queries = {
        revision: session.revision,
        current: new BlameQueries(session, (prompt) => this.textsOf(prompt)),
      };
    }
    const turn = session.store.index.turns[id];
    return turn && this.queries.current.query(turn, problem);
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
