import { t } from '@vscode/l10n';
import type { Blame, CodeEffect, Fix, Reason, Source, SourceRange } from '../source/types';
import { visibleLine } from '../common/visible';

/** "prompt.py:12". */
export function shortPlace({ file, line }: SourceRange): string {
  return `${file.slice(file.lastIndexOf('/') + 1)}:${line}`;
}

/** A place, with as much doubt as there is about it. */
export function likelyPlace(source: Source): string {
  if (source.kind === 'call') return t('sent from {0}', shortPlace(source));
  if (source.confidence === 'high') return shortPlace(source);
  return source.confidence === 'medium' ? t('probably {0}', shortPlace(source)) : t('possibly {0}', shortPlace(source));
}

/** "This line drops items, ran before each of the 12 breaks, and reaches `messages` at agent.ts:31." */
export function whyBlamed({ why }: Pick<Source, 'why'>): string | undefined {
  if (why.some(({ kind }) => kind === 'call-only'))
    return t('This call sent the request. There is too little evidence to name the line at fault.');
  const clauses = why.map(clause);
  const last = clauses.pop();
  if (last === undefined) return undefined;
  return clauses.length === 0 ? t('This line {0}.', last) : t('This line {0}, and {1}.', clauses.join(t(', ')), last);
}

function clause(reason: Reason): string {
  switch (reason.kind) {
    case 'text':
      return t('matches the text around the change');
    case 'replacement':
      return t('writes the text that replaced the old text');
    case 'adds-text':
      return t('adds the changed text to the messages');
    case 'joins-text':
      return t('puts the changed text into the system prompt');
    case 'effect':
      return effectClause(reason.effect);
    case 'option':
      return t('sets `{0}` of {1}', reason.option, reason.framework);
    case 'unmarked':
      return t('builds the request, and sets no breakpoint where one is needed');
    case 'flow':
      if (reason.field === undefined) return t('reaches the model call at {0}', shortPlace(reason.call));
      return t('reaches `{0}` at {1}', visibleLine(reason.field), shortPlace(reason.call));
    case 'adrift':
      return t('could not be followed to the model call');
    case 'ran':
      if (reason.of === 1) return t('ran before the break');
      return reason.breaks === reason.of
        ? t('ran before each of the {0} breaks that were checked', reason.of)
        : t('ran before {0} of the {1} breaks that were checked', reason.breaks, reason.of);
    case 'call-only':
      return t('sent the request');
  }
}

function effectClause(effect: CodeEffect): string {
  switch (effect) {
    case 'drops':
      return t('drops items');
    case 'rewrites':
      return t('rewrites content that was already sent');
    case 'orders':
      return t('decides the order');
    case 'chooses':
      return t('chooses between values');
    case 'varies':
      return t('gives a value that changes');
    case 'marks':
      return t('places a breakpoint');
    case 'stores':
      return t('builds the reply for the history, without its reasoning');
  }
}

/** "window.ts:8 → session.ts:22 → agent.ts:31". */
export function flowPath(source: Source): string | undefined {
  return source.flow?.length ? [source, ...source.flow].map(shortPlace).join(' → ') : undefined;
}

/** "Last changed in 1a2b3c4 by Ada on 2026-11-03: Trim the history". */
export function lastChange({ commit }: Pick<Source, 'commit'>): string | undefined {
  if (!commit) return undefined;
  const day = new Date(commit.time).toISOString().slice(0, 10);
  const { hash, author, subject } = commit;
  return t('Last changed in {0} by {1} on {2}: {3}', hash, visibleLine(author), day, visibleLine(subject));
}

/** The sentence that stands above the code of a fix. */
export function fixLead({ tool, action }: Fix): string {
  switch (action) {
    case 'add':
      return t('With {0}, add this:', tool);
    case 'replace':
      return t('With {0}, use this instead:', tool);
    case 'remove':
      return t('With {0}, remove this:', tool);
    case 'set':
      return t('In {0}, use this setting:', tool);
  }
}

/** For a request that was made by code which has been edited since. */
export function changedSinceRun({ changedFiles }: Pick<Blame, 'changedFiles'>): string | undefined {
  if (!changedFiles?.length) return undefined;
  const files = changedFiles.map(visibleLine).join(t(', '));
  return t('The code has changed since this run ({0}). Replay the run or record again to check it.', files);
}
