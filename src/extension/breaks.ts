import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { changesKey } from '../common/key-causes';
import type { Target } from '../webview/protocol';
import type { DiffView } from './diff-view';
import type { EngineClient } from './engine-client';
import type { Results } from './results';
import type { SourceJump } from './source-jump';
import type { ViewState } from './view-state';

/** Goes to a break, and from one break to the next. The timeline does not have to be in sight. */
export class Breaks {
  private stepping: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly engine: EngineClient,
    private readonly view: ViewState,
    private readonly results: Results,
    private readonly diffs: DiffView,
    private readonly jump: SourceJump,
  ) {}

  /**
   * Opens the diff and the source where something changed, the source alone for any other fault that has one, and
   * otherwise nothing. With `anyDiff`, a request that only appends opens its diff too. Returns whether a diff opened.
   */
  async reveal(target: Target, anyDiff = false): Promise<boolean> {
    const turn = await this.engine.api.turn(target.turn, target);
    if (!turn || this.view.selection?.turn !== target.turn) return true;
    const hasChange = turn.divergence !== undefined || changesKey(turn.finding);
    const hasDiff = turn.hasPrompt && (target.against ?? turn.parent) !== undefined;
    if (hasDiff && (anyDiff || hasChange || target.against !== undefined)) {
      await this.diffs.show(target);
      return true;
    }
    if (turn.finding?.severity === 'fault') await this.jump.showIfFound(target);
    return false;
  }

  /** Selects the neighbouring break of `from`, or of the selection. Quick presses each go one further. */
  selectNext(direction: 1 | -1, from?: Target): Promise<Target | undefined> {
    const next = this.stepping.then(async () => {
      const start = from ?? this.view.selection;
      const turn = await this.engine.api.nextBreak(start?.turn, direction, this.results.filter);
      if (turn === undefined) return void vscode.window.setStatusBarMessage(t('There is no break to go to.'), 3000);
      this.view.select({ turn });
      return { turn };
    });
    this.stepping = next.catch(() => {});
    return next;
  }
}
