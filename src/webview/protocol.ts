/** What the page and the extension say to each other. The page sends ids, never paths or commands. */

import type { Blame, Engine, Overview, PromptMap, RowPage, Source, TurnDetail } from '../engine/api';

export interface Host {
  /** The strings of the display language, and the present state. */
  start(): { bundle: Record<string, string>; snapshot: Snapshot };
  /** The page has its rows, so it can take `onSelect` and `onStep`. */
  ready(): void;
  rows(request: Parameters<Engine['rows']>[0]): Promise<RowPage & { generation: number }>;
  conversations(): Promise<ReturnType<Engine['conversations']>>;
  turn(id: number): Promise<TurnDetail | undefined>;
  promptMap(id: number): Promise<PromptMap | undefined>;
  blame(target: Target): Promise<Blame>;
  /** Works out a turn's diff ahead of a likely click. */
  prepareDivergence(turn: number): void;
  showDivergence(target: Target): Promise<void>;
  showSource(target: Target): Promise<void>;
  showBlock(id: number, block: number): Promise<void>;
  showLogLine(id: number): Promise<void>;
  /** By its index in `Overview.skipped`. */
  showSkipped(index: number): Promise<void>;
  run(action: Action): Promise<void>;
}

export interface PageEvents {
  onSnapshot(snapshot: Snapshot): void;
  onRows(): void;
  onSelect(turn: number): void;
  onStep(direction: 1 | -1): void;
}

export type Action = 'openLog' | 'openSample' | 'record' | 'closeLog' | 'cancel' | 'readAgain' | 'setPrices';

/** A turn's divergence from its parent or from another turn, or the place where one problem breaks it. */
export interface Target {
  turn: number;
  problem?: string;
  against?: number;
}

export interface Snapshot {
  /** Names the open logs, so that a saved selection is restored only for the same ones. */
  key: string;
  generation: number;
  overview?: Overview;
  /** Why the engine is not running. */
  failure?: string;
  /** The best source of each problem that has one, by its id. */
  sources: Record<string, Source>;
  /** Paths in the workspace's settings that lie outside it. */
  refused: string[];
  showing: 'workspace' | 'picked' | 'sample';
  canRecord: boolean;
}
