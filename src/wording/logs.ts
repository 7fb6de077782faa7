import { t } from '@vscode/l10n';
import type { LogStatus, SkipReason } from '../engine/api';

export function skipReason(reason: SkipReason): string {
  switch (reason) {
    case 'not-json':
      return t('not JSON');
    case 'damaged-call':
      return t('looks like a model call, but is not valid JSON. Write each record with json.dumps or JSON.stringify');
    case 'ambiguous-date':
      return t(
        'the date may be day-first or month-first, and no other line shows which. The request is counted without its time. Write times as ISO 8601',
      );
    case 'cut-line':
      return t('cut short: the JSON does not end');
    case 'too-deep':
      return t('nested too deeply');
    case 'too-long':
      return t('longer than the limit of 256 MB');
    case 'not-a-record':
      return t('JSON, but not a request, a response or a usage record');
    case 'unknown-format':
      return t(
        'no known log format: expected JSON lines that hold a request, a response or usage, or the log of a supported tool',
      );
    case 'missing-body':
      return t('names a body file that cannot be read');
    case 'unread-call':
      return t('looks like a model call, but the recorder could not read it');
    case 'too-many-requests':
      return t(
        'only partly read: the limit of 1,500,000 requests, or 500,000 with prompts, was reached. Open fewer or shorter logs',
      );
    case 'wrong-encoding':
      return t('not UTF-8: save the file as UTF-8');
    case 'bad-archive':
      return t('damaged or unsupported archive: only gzip is read');
  }
}

/** What is wrong with a log, if anything. */
export function logTrouble({ state, error }: LogStatus): string | undefined {
  if (state === 'empty') return t('holds no log yet');
  if (state === 'missing') return t('no such file');
  if (state === 'unreadable') return t('cannot be read ({0})', error ?? t('unknown'));
  return state === 'cancelled' ? t('only partly read: cancelled') : undefined;
}

export function internalError({ message }: { message: string }): string {
  return t(
    'Cacheblame failed on this request and left it out. This is a bug in Cacheblame, not in the log: {0}',
    message,
  );
}

export function unloggedUsage({ input, statedInput }: { input: number; statedInput: number }): string {
  return t(
    'Claude Code counts {0} input tokens in this session, and has no line for {1} of them. It does not log its calls for compaction and titles, so our totals leave those out.',
    statedInput.toLocaleString('en-US'),
    input.toLocaleString('en-US'),
  );
}

export function usageOnlyHint(): string {
  return t(
    'This log has token counts but no prompts. For diffs and blame, record the requests with “cacheblame record”.',
  );
}
