import { t } from '@vscode/l10n';
import { useRef } from 'preact/hooks';
import { visibleLine } from '../common/visible';
import type { Finding, TurnDetail } from '../engine/api';
import { exact, money, percent, tokens } from '../wording/numbers';
import { position, summary, title, waste } from '../wording/problems';
import { likelyPlace } from '../wording/sources';
import { clock } from './clock';
import { host, useAnswer } from './connection';
import { Icon, IconButton, Link } from './controls';
import { PromptMapView } from './prompt-map';
import type { Snapshot, Target } from './protocol';

/** The panel waits this long with its questions, so the diff loads first and a held arrow key asks for nothing. */
const SETTLE_MS = 200;

/** The selected request, or the selected pair of requests. */
export function TurnPanel(props: {
  target: Target;
  turn: TurnDetail | undefined;
  places: Snapshot['places'];
  /** A request of a run that is not shown has no number. */
  numberOf(this: void, turn: number): number | undefined;
  /** The filter hides the request's bar. */
  isHidden: boolean;
  onCompare(this: void): void;
  onClose(this: void): void;
}) {
  const { target, turn, numberOf } = props;
  const map = useAnswer(() => host.promptMap(target), target, turn?.usage?.input, SETTLE_MS);
  // The problem's place moves when its file is edited, and then this request's place has moved too.
  const problemPlace = JSON.stringify(turn?.finding && (props.places[turn.finding.problem] ?? turn.finding.cause));
  const source = useAnswer(async () => turn?.finding && host.source(target), target, problemPlace, SETTLE_MS);
  // The last request stays until the next has come, so that the chart above does not jump.
  const latest = useRef<{ turn: TurnDetail; against?: number } | undefined>(undefined);
  if (turn) latest.current = { turn, against: target.against };
  if (!latest.current) return null;
  const { turn: shown, against } = latest.current;
  const { finding } = shown;
  const [number, other] = [numberOf(shown.id), against === undefined ? undefined : numberOf(against)];
  const story = other === undefined || finding ? storyOf(shown) : pairStory(shown, other);
  const facts = factsOf(shown);
  return (
    <section class="turn" aria-label={t('Selected request')}>
      <header>
        <h3>{heading(number, other)}</h3>
        <span class="facts muted" title={facts}>
          {facts}
        </span>
        <span class="links">
          {source && (
            <Link class="link source" title={source.file} onClick={() => host.showSource(target)}>
              {likelyPlace(source)}
            </Link>
          )}
          {shown.hasPrompt && (against ?? shown.parent) !== undefined && (
            <Link onClick={() => host.showDiff(target)}>{t('Show diff')}</Link>
          )}
          {shown.hasPrompt && <Link onClick={props.onCompare}>{t('Compare…')}</Link>}
          <Link onClick={() => host.showLogLine(target.turn)}>{t('Log line')}</Link>
        </span>
        <IconButton icon="close" label={t('Close')} onClick={props.onClose} />
      </header>
      {props.isHidden && (
        <p class="outside">
          <Icon name="filter" /> {t('The filter hides this request.')}{' '}
          <Link onClick={() => host.includeTurn(target.turn)}>{t('Show it in the chart')}</Link>
        </p>
      )}
      <p class="story" title={[finding && title(finding), story].filter(Boolean).join('\n')} aria-live="polite">
        {finding && (
          <strong>
            <Icon name={finding.severity === 'fault' ? 'warning' : 'circle-large'} /> {headline(finding)}{' '}
          </strong>
        )}
        {story}
      </p>
      {shown.hasPrompt && <PromptMapView map={map} onOpen={(block) => void host.showBlock(target.turn, block)} />}
    </section>
  );
}

function heading(number: number | undefined, other: number | undefined): string {
  if (number === undefined) return t('Request of another run');
  return other === undefined ? t('Request {0}', exact(number)) : t('Requests {0} and {1}', exact(other), exact(number));
}

/** The loss comes before the explanation, which is the part that a narrow view cuts off. */
function headline(finding: Finding): string {
  if (finding.wastedUsd === 0) return title(finding);
  return `${title(finding)} · ${t('Lost: {0} tokens, {1}.', tokens(finding.lostTokens), waste(finding))}`;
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

function pairStory({ divergence, hasPrompt }: TurnDetail, other: number): string {
  if (!hasPrompt) return t('The log does not hold their prompts, so they cannot be compared.');
  return divergence
    ? t('It first differs from request {0} at {1}.', exact(other), position(divergence))
    : t('It has all of request {0}, and only adds to it.', exact(other));
}

function storyOf({ finding, divergence, parent, hasPrompt, providerReason }: TurnDetail): string {
  if (finding) return summary(finding);
  if (providerReason) return t('Provider’s reason: {0}.', visibleLine(providerReason));
  if (divergence) return t('It differs from an earlier request at {0}, but little was lost.', position(divergence));
  if (parent === undefined) return t('No similar request came before it, so the cache had nothing to give.');
  return hasPrompt ? t('It only adds to an earlier request.') : t('No miss was found.');
}
