import { Timeline } from '../analysis/timeline';
import type { Turn } from '../analysis/turn';
import type { EndpointSettings } from '../providers/endpoints';
import { Routes } from '../providers/route';
import { PromptStore } from './prompt-store';
import { TurnIndex } from './turn-index';

/** The requests of the open logs: where each one is, its text, and its place in time. */
export class Store {
  readonly prompts: PromptStore = new PromptStore((turn) => this.index.originOf(turn));
  readonly timeline: Timeline;
  readonly index: TurnIndex;

  /** `onError` hears of a turn that could not be analysed, and was left out. */
  constructor(endpoints: EndpointSettings, onError: (error: unknown, turn: Turn) => void) {
    this.timeline = new Timeline(this.prompts, onError);
    this.index = new TurnIndex(this.timeline, this.prompts, new Routes(endpoints));
  }
}
