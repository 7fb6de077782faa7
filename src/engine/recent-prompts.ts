import type { Turn } from '../analysis/turn';
import type { Prompt } from '../providers/prompt';

/** These many stay whatever their size, so that two large prompts can be compared. */
const ALWAYS_KEPT = 4;

/**
 * The prompts of the latest turns. It is no `Map`, whose discarded tables keep their values alive until a full
 * collection, and so move every prompt of a log into the old generation.
 */
export class RecentPrompts {
  private readonly prompts: (Prompt | undefined)[] = [];
  /** The ids of turns, oldest first. */
  private readonly queue: number[] = [];
  private weight = 0;

  constructor(private readonly limits: { prompts: number; tokens: number }) {}

  get({ id }: Turn): Prompt | undefined {
    return id < this.prompts.length ? this.prompts[id] : undefined;
  }

  set({ id }: Turn, prompt: Prompt): void {
    const { prompts, queue, limits } = this;
    while (prompts.length <= id) prompts.push(undefined);
    this.drop(id);
    while (queue.length >= limits.prompts || (queue.length >= ALWAYS_KEPT && this.weight > limits.tokens)) {
      this.drop(queue.shift() ?? 0);
    }
    prompts[id] = prompt;
    this.weight += prompt.ownWeight;
    queue.push(id);
  }

  delete({ id }: Turn): void {
    if (id < this.prompts.length) this.drop(id);
  }

  private drop(id: number): void {
    const prompt = this.prompts[id];
    this.weight -= prompt?.ownWeight ?? 0;
    this.prompts[id] = undefined;
  }
}
