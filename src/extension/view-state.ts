import type * as vscode from 'vscode';
import type { Filter } from '../engine/api';
import type { Target } from '../webview/protocol';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import type { OpenLogs } from './open-logs';

export const ALL_RUNS = '*';

/** What the user has chosen to see. `Results` turns it into the engine's filter. */
export interface Scope extends Pick<Filter, 'conversation' | 'model' | 'cause'> {
  /** The id of a run, or `ALL_RUNS`. Without one, the view moves on to each new recording. */
  run?: string;
}

export interface SelectionChange {
  /** The page that made the change. That page need not be told. */
  origin?: object;
  /** The selection is the one from before a reload, so the chart stays where the user left it. */
  restored?: boolean;
}

/** Turn ids start again when logs are read again, so a selection is saved by its turns' keys. */
interface SavedView {
  logs: string;
  scope: Scope;
  selection?: { turn: string; against?: string; problem?: string };
}

/** The one scope and the one selection that every view shows. Both survive a reload. */
export class ViewState extends Disposables {
  private readonly scoped = this.emitter();
  readonly onDidChangeScope = this.scoped.event;
  private readonly selected = this.emitter<SelectionChange>();
  readonly onDidSelect = this.selected.event;

  selection?: Target;
  private saved: SavedView;
  /** Counts changes of the selection, so that a slow answer about an earlier one is dropped. */
  private version = 0;

  constructor(
    private readonly engine: EngineClient,
    logs: OpenLogs,
    private readonly memento: vscode.Memento,
  ) {
    super();
    this.saved = memento.get<SavedView>('view') ?? { logs: '', scope: {} };
    this.own(
      logs.onDidOpen((read) => {
        if (this.saved.logs !== logs.key) this.save({ logs: logs.key, scope: {} });
        this.show(undefined, {});
        this.restore(read).catch(engine.report);
      }),
    );
  }

  get scope(): Scope {
    return this.saved.scope;
  }

  setScope(scope: Scope): void {
    this.save({ ...this.saved, scope });
    this.scoped.fire();
  }

  select(target: Target | undefined, origin?: object): void {
    this.show(target, { origin });
    this.saveSelection().catch(this.engine.report);
  }

  /** Drops a selection that a new filter hides, as the views would otherwise describe different requests. */
  async deselectOutside(filter: Filter): Promise<void> {
    const { selection, version } = this;
    const isHidden = selection && !(await this.engine.api.fits(selection.turn, filter));
    if (isHidden && version === this.version) this.select(undefined);
  }

  private show(target: Target | undefined, change: SelectionChange): void {
    this.selection = target;
    this.version++;
    this.selected.fire(change);
  }

  private async saveSelection(): Promise<void> {
    const { selection, version } = this;
    const keyOf = async (id?: number) => (id === undefined ? undefined : this.engine.api.turnKey(id));
    const [turn, against] = await Promise.all([keyOf(selection?.turn), keyOf(selection?.against)]);
    if (version !== this.version) return;
    const problem = selection?.problem;
    this.save({ ...this.saved, selection: turn === undefined ? undefined : { turn, against, problem } });
  }

  private async restore(read: Promise<unknown>): Promise<void> {
    const { version } = this;
    const { selection } = this.saved;
    await read;
    const idOf = async (key?: string) => (key === undefined ? undefined : this.engine.api.turnWithKey(key));
    const [turn, against] = await Promise.all([idOf(selection?.turn), idOf(selection?.against)]);
    if (turn !== undefined && version === this.version)
      this.show({ turn, against, problem: selection?.problem }, { restored: true });
  }

  private save(view: SavedView): void {
    this.saved = view;
    void this.memento.update('view', view);
  }
}
