import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { shownTotals } from '../common/reported';
import { visibleLine } from '../common/visible';
import type { Filter, ListedConversation, Run } from '../engine/api';
import type { FilterField } from '../webview/protocol';
import { exact, money, percent, requests } from '../wording/numbers';
import { causeName } from '../wording/problems';
import { commandLine } from '../wording/runs';
import type { EngineClient } from './engine-client';
import { conversationName, runName } from './names';
import type { Results } from './results';
import { ago, withoutIcons } from './text';
import { ALL_RUNS, type Scope, type ViewState } from './view-state';

const MAX_CONVERSATIONS = 200;

interface ScopeItem extends vscode.QuickPickItem {
  change?: Scope;
}

/** Lets the user choose which run and which of its requests every view shows. */
export class ScopePicker {
  constructor(
    private readonly engine: EngineClient,
    private readonly view: ViewState,
    private readonly results: Results,
  ) {}

  async chooseRun(): Promise<void> {
    const { overview, run: shown } = this.results;
    if (!overview) return;
    const { runs } = overview;
    const item = (run: Run): ScopeItem => ({
      label: runName(run, runs),
      iconPath: icon(run.id === shown?.id, run.replayOf ? 'debug-restart' : 'record'),
      description: [run.time !== undefined && ago(run.time), requests(run.requests), run.commit?.slice(0, 7)]
        .filter(Boolean)
        .join(' · '),
      detail: run.command && withoutIcons(commandLine(run.command)),
      change: { run: run.id, conversation: undefined },
    });
    const all = { label: t('All runs'), iconPath: icon(!shown, 'layers'), description: requests(overview.allTurns) };
    await this.offer([{ ...all, change: { run: ALL_RUNS } }, ...runs.map(item).toReversed()], t('Choose a run'));
  }

  async chooseFilter(): Promise<void> {
    await this.offer(this.filterItems(), t('Show one conversation, model or cause. Type to search.'));
  }

  clear(...fields: FilterField[]): void {
    this.change(Object.fromEntries(fields.map((field) => [field, undefined])));
  }

  /** Drops only the parts of the scope that hide this turn. */
  async include(turn: number): Promise<void> {
    const { filter } = this.results;
    const keep = async <Field extends keyof Filter>(field: Field) =>
      (await this.engine.api.fits(turn, { [field]: filter[field] })) ? filter[field] : undefined;
    const [runs, conversation, model, cause] = await Promise.all([
      keep('runs'),
      keep('conversation'),
      keep('model'),
      keep('cause'),
    ]);
    this.change({ run: runs === filter.runs ? this.view.scope.run : ALL_RUNS, conversation, model, cause });
  }

  private async filterItems(): Promise<ScopeItem[]> {
    const { overview, filter, run } = this.results;
    if (!overview) return [];
    const { total, list } = await this.engine.api.conversations(MAX_CONVERSATIONS, {
      runs: filter.runs,
      conversation: filter.conversation,
    });
    /** Choosing the present value again clears that filter. */
    const item = (field: FilterField, value: string, label: string, codicon: string, rest?: Scope): ScopeItem => ({
      label: withoutIcons(label),
      iconPath: icon(filter[field] === value, codicon),
      change: filter[field] === value ? { [field]: undefined } : { [field]: value, ...rest },
    });
    // A conversation belongs to its run, so a newer run must not take the view away from it.
    const pinned = { run: this.view.scope.run ?? (run?.recorded ? run.id : ALL_RUNS) };
    const { models, causes } = overview.choices;
    const conversations =
      total > list.length ? t('The {0} costliest of {1} conversations', list.length, exact(total)) : t('Conversations');
    return [
      separator(t('Causes')),
      ...causes.map((cause) => item('cause', cause, causeName(cause), 'warning')),
      separator(t('Models')),
      ...models.map((model) => item('model', model, visibleLine(model) || t('unknown'), 'hubot')),
      separator(conversations),
      ...list.map((each) => ({
        ...item('conversation', each.key, conversationName(each), 'comment-discussion', pinned),
        description: conversationFacts(each),
      })),
    ];
  }

  private async offer(items: ScopeItem[] | Promise<ScopeItem[]>, placeHolder: string): Promise<void> {
    const chosen = await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true });
    if (chosen?.change) this.change(chosen.change);
  }

  private change(change: Scope): void {
    const scope = { ...this.view.scope, ...change };
    const newest = this.results.overview?.runs.at(-1);
    // The newest recording is not pinned, so that the view moves on to the next one.
    const follows = newest?.recorded && scope.run === newest.id && scope.conversation === undefined;
    this.view.setScope(follows ? { ...scope, run: undefined } : scope);
  }
}

function conversationFacts({ side, turns, totals }: ListedConversation): string {
  const { hitRatio, costUsd } = shownTotals(totals);
  return [side && t('side call'), requests(turns), percent(hitRatio), money(costUsd)].filter(Boolean).join(' · ');
}

function icon(isChosen: boolean, name: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(isChosen ? 'check' : name);
}

function separator(label: string): ScopeItem {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}
