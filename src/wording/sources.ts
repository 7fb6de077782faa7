import { t } from '@vscode/l10n';
import type { Source, SourceRange } from '../engine/api';

/** "prompt.py:12". */
export function shortPlace({ file, line }: SourceRange): string {
  return `${file.slice(file.lastIndexOf('/') + 1)}:${line}`;
}

/** A place, with as much doubt as there is about it. */
export function likelyPlace(source: Source): string {
  if (source.confidence === 'high') return shortPlace(source);
  return source.confidence === 'medium' ? t('probably {0}', shortPlace(source)) : t('possibly {0}', shortPlace(source));
}
