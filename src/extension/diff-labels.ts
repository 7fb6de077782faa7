/** The words on a diff: its title, its lenses and the hover of the marked byte. */

import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { changesKey } from '../common/key-causes';
import type { Blame, PromptDiff } from '../engine/api';
import type { Target } from '../webview/protocol';
import { exact, money, tokens } from '../wording/numbers';
import { advice, position, summary, title } from '../wording/problems';
import { changedSinceRun, likelyPlace, shortPlace, whyBlamed } from '../wording/sources';
import { literal, withoutIcons } from './text';

/** The blame arrives later, and follows edits. A comparison of two chosen turns has none. */
export interface OpenDiff {
  target: Target;
  generation: number;
  diff: PromptDiff & { abridged?: boolean };
  blaming?: Promise<void>;
  blame?: Blame;
  /** Set once the editor has been given the lenses. */
  isLabelled?: boolean;
}

export function heading({ finding, divergence }: PromptDiff): string {
  if (finding) return title(finding);
  return divergence ? t('First difference') : t('Only appended');
}

function loss({ finding, lostTokens }: PromptDiff): string {
  const price = finding?.wastedUsd ? ` (${money(finding.wastedUsd)})` : '';
  return lostTokens > 0 ? t('{0} tokens lost', tokens(lostTokens)) + price : '';
}

export function explanation(diff: PromptDiff): vscode.MarkdownString {
  const facts = [diff.divergence && position(diff.divergence), loss(diff)].filter(Boolean).join(' · ');
  const sentences = diff.finding ? [summary(diff.finding), advice(diff.finding)] : [];
  return new vscode.MarkdownString(
    [`**${literal(heading(diff))}**`, ...[facts, ...sentences].map(literal)].join('\n\n'),
  );
}

function label(icon: string, text: string, command = '', ...args: unknown[]): vscode.Command {
  return {
    title: `$(${icon})\u00a0${withoutIcons(text)}`,
    command,
    arguments: args,
  };
}

export function causeLabels({ target, diff }: OpenDiff): vscode.Command[] {
  const text = [heading(diff), loss(diff)].filter(Boolean).join(' · ');
  const cause = label(diff.finding?.severity === 'fault' ? 'warning' : 'info', text, 'cacheblame.selectTurn', target);
  return diff.abridged
    ? [cause, label('unfold', t('Load the whole prompts'), 'cacheblame.showDiff', target, { whole: true })]
    : [cause];
}

export function placeLabels({ target, diff, blame }: OpenDiff): vscode.Command[] {
  const place = diff.divergence
    ? position(diff.divergence)
    : changesKey(diff.finding)
      ? t('part of the cache key')
      : t('no text changed before this');
  const labels = [label('arrow-up', place)];
  if (!blame) return labels;
  const { sources, tied } = blame;
  const [best] = sources;
  if (!best && blame.changedFiles?.length) {
    const changed = label('debug-restart', t('The code has changed since this run: replay it'), 'cacheblame.replay');
    return [...labels, { ...changed, tooltip: changedSinceRun(blame) }];
  }
  if (!best)
    return [...labels, label('json', t('No source found: open the log line'), 'cacheblame.showLogLine', target.turn)];
  if (tied <= 1) {
    labels.push({ ...label('code', likelyPlace(best), 'cacheblame.showSource', target), tooltip: whyBlamed(best) });
    const origin = best.computedAt;
    if (origin)
      labels.push(
        label('symbol-variable', t('computed at {0}', shortPlace(origin)), 'cacheblame.showSource', target, 'computed'),
      );
  }
  if (tied > 1 || (sources.length > 1 && best.confidence !== 'high')) {
    labels.push(
      label(
        'list-selection',
        t('{0} candidates', exact(sources.length)),
        'cacheblame.showSource',
        target,
        'candidates',
      ),
    );
  }
  return labels;
}
