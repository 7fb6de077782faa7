import { t } from '@vscode/l10n';
import { useEffect, useState } from 'preact/hooks';
import type { ListedProblem, Source } from '../engine/api';
import { duration, money, percent, requests, tokens } from '../wording/numbers';
import { advice, behind, stopped, summary, title, waste, whatIf } from '../wording/problems';
import { acceptance, proportion } from '../wording/runs';
import { changedSinceRun, fixLead, lastChange, likelyPlace, shortPlace, whyBlamed } from '../wording/sources';
import { host } from './connection';
import { Aside, Icon, Link } from './controls';
import type { ProblemAction, ProblemPlace, Snapshot, Target } from './protocol';

const COPIED_MS = 2000;

export function ProblemCard(props: {
  problem: ListedProblem;
  snapshot: Snapshot;
  /** The problem that hides this one. */
  first?: ListedProblem;
  isOpen: boolean;
  onClick(this: void): void;
}) {
  const { problem, snapshot, first, isOpen } = props;
  const place = snapshot.places[problem.id];
  const source = place?.source;
  const target = { turn: problem.example, problem: problem.id };
  const lost = t('{0} tokens', tokens(problem.lostTokens));
  const price =
    problem.wastedUsd !== null ? money(problem.wastedUsd) : problem.lostMs ? duration(problem.lostMs) : lost;
  const size = problem.shareOfSpend ? t('{0} of spend', percent(problem.shareOfSpend)) : lost;
  const facts = first
    ? [t('hidden behind another problem')]
    : [requests(problem.requests), price === lost ? waste(problem) : size];
  if (problem.predicted) facts.push(t('predicted'));
  return (
    <li class={isOpen ? 'problem open' : 'problem'}>
      <button type="button" class="head" aria-expanded={isOpen} onClick={props.onClick}>
        <Icon name={iconOf(problem)} />
        <span class="title">{title(problem)}</span>
        {problem.wastedUsd !== 0 && !first && <span class="price">{price}</span>}
      </button>
      <p class="facts">
        {facts.join(' · ')}
        {source && (
          <>
            {' · '}
            <Link title={source.file} onClick={() => host.showSource(target)}>
              {likelyPlace(source)}
            </Link>
          </>
        )}
      </p>
      {isOpen && (
        <div class="body">
          {place && !problem.fixed && <Aside icon="edit" text={changedSinceRun(place)} />}
          <p>{summary(problem)}</p>
          {first && <p>{behind(first)}</p>}
          {problem.fixed ? (
            <Aside icon="check" text={outcome(problem.fixed)} />
          ) : (
            <Remedy problem={problem} place={place} />
          )}
          {source && <Evidence source={source} target={target} />}
          {!problem.fixed && <Actions problem={problem} snapshot={snapshot} />}
        </div>
      )}
    </li>
  );
}

function iconOf({ severity, fixed, accepted }: ListedProblem): string {
  if (fixed) return 'pass';
  if (accepted) return 'circle-slash';
  return severity === 'note' ? 'circle-large' : 'warning';
}

function outcome({ hitRatioBefore, hitRatioAfter }: NonNullable<ListedProblem['fixed']>): string {
  return t('The hit ratio went from {0} to {1}.', percent(hitRatioBefore), percent(hitRatioAfter));
}

function Remedy({ problem, place }: { problem: ListedProblem; place: ProblemPlace | undefined }) {
  const fix = place?.fix;
  const rate = proportion({ ...problem, shareOfSpend: null });
  const gain = [whatIf(problem), rate && t('At this rate it wastes {0}.', rate), stopped(problem)];
  return (
    <>
      <Aside icon="comment" text={acceptance(problem)} />
      <Aside icon="lightbulb" text={advice(problem)} />
      {fix && (
        <div class="fix">
          <p>
            {fixLead(fix)} <CopyLink action="copyFix" problem={problem.id} text={t('Copy')} />
          </p>
          <pre>{fix.code}</pre>
        </div>
      )}
      <Aside icon="graph-line" text={gain.filter(Boolean).join(' ')} />
    </>
  );
}

/** Why the line is blamed, the way from it to the model call, and its last commit. */
function Evidence({ source, target }: { source: Source; target: Target }) {
  const { flow = [] } = source;
  const why = whyBlamed(source);
  return (
    <div class="evidence" role="group" aria-label={t('Why this line')}>
      <Aside icon="search" text={why?.split('`').map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))} />
      {flow.length > 0 && (
        <ol class="flow" aria-label={t('From the line to the model call')}>
          {[source, ...flow].map((step, index) => (
            <li key={index}>
              <Link title={step.preview} onClick={() => host.showSource(target, index === 0 ? 'best' : index - 1)}>
                {shortPlace(step)}
              </Link>
            </li>
          ))}
        </ol>
      )}
      <Aside icon="git-commit" text={lastChange(source)} />
    </div>
  );
}

function Actions({ problem, snapshot }: { problem: ListedProblem; snapshot: Snapshot }) {
  const { id, accepted, severity } = problem;
  const isRecorded = snapshot.overview?.runs.some((run) => run.recorded && problem.runs.includes(run.id));
  const link = (action: ProblemAction, text: string) => (
    <Link onClick={() => host.runOnProblem(action, id)}>{text}</Link>
  );
  if (severity === 'note' && !accepted) return null;
  return (
    <p class="links">
      {isRecorded && snapshot.trusted && link('replay', t('Replay'))}
      <CopyLink action="copyFixRequest" problem={id} text={t('Copy fix request')} />
      {!accepted && link('accept', t('Accept…'))}
      {accepted?.by === 'project-file' && link('unaccept', t('Stop accepting'))}
    </p>
  );
}

function CopyLink({ action, problem, text }: { action: ProblemAction; problem: string; text: string }) {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    const timer = isCopied ? setTimeout(() => setCopied(false), COPIED_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isCopied]);
  return (
    <Link onClick={() => host.runOnProblem(action, problem).then(() => setCopied(true))}>
      <span aria-live="polite">{isCopied ? t('Copied') : text}</span>
    </Link>
  );
}
