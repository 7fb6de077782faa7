import { t } from '@vscode/l10n';
import { useRef } from 'preact/hooks';
import { visibleLine } from '../common/visible';
import type { TurnDetail } from '../engine/api';
import { exact, money, percent, tokens } from '../wording/numbers';
import { position, summary, title, waste } from '../wording/problems';
import { likelyPlace } from '../wording/sources';
import { clock } from './clock';
import { host, useAnswer } from './connection';
import { Icon, IconButton, Link } from './controls';
import { PromptMapView } from './prompt-map';
import { hasDiff } from './reveal';

/** Long enough that the diff goes first, and that holding an arrow key asks for nothing. */
const SETTLE_MS = 200;

export function TurnPanel(props: {
  id: number;
  revision: number;
  onCompare(this: void): void;
  onClose(this: void): void;
}) {
  const { id } = props;
  const turn = useAnswer(() => host.turn(id), id, props.revision);
  const map = useAnswer(() => host.promptMap(id), id, turn?.usage?.input, SETTLE_MS);
  const source = useAnswer(
    async () => (turn?.finding ? (await host.blame({ turn: id })).sources[0] : undefined),
    id,
    turn?.finding?.cause,
    SETTLE_MS,
  );
  // The last request stays until the next has come, so that the chart above does not jump.
  const shown = useLatest(turn);
  if (!shown) return null;
  const { finding } = shown;
  const story = storyOf(shown);
  return (
    <section class="turn" aria-label={t('Selected request')}>
      <header>
        <h3>{t('Request {0}', exact(shown.index + 1))}</h3>
        <span class="facts muted">{factsOf(shown)}</span>
        <span class="links">
          {source && (
            <Link title={source.file} onClick={() => host.showSource({ turn: id })}>
              {likelyPlace(source)}
            </Link>
          )}
          {hasDiff(shown) && <Link onClick={() => host.showDivergence({ turn: id })}>{t('Show diff')}</Link>}
          {shown.hasPrompt && <Link onClick={props.onCompare}>{t('Compare…')}</Link>}
          <Link onClick={() => host.showLogLine(id)}>{t('Log line')}</Link>
        </span>
        <IconButton icon="close" label={t('Close')} onClick={props.onClose} />
      </header>
      <p class="story" title={story} aria-live="polite">
        {finding && (
          <strong>
            <Icon name={finding.severity === 'fault' ? 'warning' : 'circle-large'} /> {title(finding)}{' '}
          </strong>
        )}
        {story}
      </p>
      {shown.hasPrompt && <PromptMapView map={map} onOpen={(block) => void host.showBlock(id, block)} />}
    </section>
  );
}

function useLatest<T>(value: T | undefined): T | undefined {
  const latest = useRef(value);
  latest.current = value ?? latest.current;
  return latest.current;
}

function factsOf({ usage, estimatedInput, expectedRead, costUsd, time, model }: TurnDetail): string {
  const counts = usage
    ? [
        t('{0} tokens', tokens(usage.input)),
        t('{0} read', percent(usage.readUnreported ? null : usage.cacheRead / usage.input)),
        money(costUsd),
      ]
    : [t('~{0} tokens', tokens(estimatedInput ?? NaN)), t('~{0} predicted to be read', tokens(expectedRead ?? NaN))];
  return [...counts, visibleLine(model), clock(time, 'full')].filter(Boolean).join(' · ');
}

function storyOf({ finding, divergence, parent, hasPrompt, providerReason }: TurnDetail): string {
  if (finding) {
    if (finding.wastedUsd === 0) return summary(finding);
    const lost = t('Lost: {0} tokens, {1}.', tokens(finding.lostTokens), waste(finding));
    return `${summary(finding)} ${lost}`;
  }
  if (providerReason) return t('Provider’s reason: {0}.', visibleLine(providerReason));
  if (divergence) return t('Differs from an earlier request at {0}, at little or no cost.', position(divergence));
  if (parent === undefined) return t('The first of its kind: there was nothing earlier to read.');
  return hasPrompt ? t('Only adds to an earlier request.') : t('No miss was found.');
}
