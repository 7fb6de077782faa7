import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import type { Problem, Source } from '../engine/api';
import { exact, money, percent, requests, tokens } from '../wording/numbers';
import { advice, behind, stopped, summary, title, waste, whatIf } from '../wording/problems';
import { likelyPlace } from '../wording/sources';
import { host, useSaved } from './connection';
import { Icon, Link } from './controls';
import type { Snapshot } from './protocol';
import { reveal } from './reveal';

const PAGE = 20;

/** The problems in the order in which to fix them. One is open at a time: at first, the costliest. */
export function Problems(props: { snapshot: Snapshot; problems: Problem[]; onSelect(turn: number): void }) {
  const { snapshot, problems } = props;
  const [chosen, choose] = useSaved<string | undefined>('problem', undefined);
  const [limit, setLimit] = useState(PAGE);
  const faults = problems.filter((problem) => problem.severity === 'fault');
  const active = faults.filter((problem) => problem.stoppedFor === undefined);
  const groups: [string, Problem[]][] = [
    [t('Fix first'), active.slice(0, 1)],
    [t('Then'), active.slice(1)],
    [t('Stopped'), faults.filter((problem) => problem.stoppedFor !== undefined)],
    [t('Other misses'), problems.filter((problem) => problem.severity === 'note')],
  ];
  const byId = (id: string | undefined) => problems.find((problem) => problem.id === id);
  const open = byId(chosen) ?? active[0] ?? faults[0] ?? problems[0];

  const show = (problem: Problem) => {
    choose(problem.id);
    props.onSelect(problem.example);
    void reveal(problem.example, { problem });
  };

  return groups.map(
    ([heading, group]) =>
      group.length > 0 && (
        <section key={heading} aria-label={heading}>
          <h3>{heading}</h3>
          <ul class="problems">
            {group.slice(0, limit).map((problem) => (
              <Card
                key={problem.id}
                problem={problem}
                source={snapshot.sources[problem.id]}
                first={byId(problem.behind)}
                isOpen={problem === open}
                onClick={() => show(problem)}
              />
            ))}
          </ul>
          {group.length > limit && (
            <p class="more">
              <Link onClick={() => setLimit(limit + 5 * PAGE)}>{t('{0} more', exact(group.length - limit))}</Link>
            </p>
          )}
        </section>
      ),
  );
}

function Card(props: {
  problem: Problem;
  source?: Source;
  first?: Problem;
  isOpen: boolean;
  onClick(this: void): void;
}) {
  const { problem, source, first, isOpen } = props;
  const hasStopped = problem.stoppedFor !== undefined;
  const icon = problem.severity === 'note' ? 'circle-large' : hasStopped ? 'pass' : 'warning';
  const lost = t('{0} tokens', tokens(problem.lostTokens));
  const facts = first
    ? [t('hidden behind another problem')]
    : [requests(problem.requests), problem.wastedUsd === null ? waste(problem) : lost];
  if (problem.predicted) facts.push(t('predicted'));
  if (problem.flaps) facts.push(t('flaps'));
  return (
    <li class={isOpen ? 'problem open' : 'problem'}>
      <button type="button" class="head" aria-expanded={isOpen} onClick={props.onClick}>
        <Icon name={icon} />
        <span class="title">{title(problem)}</span>
        {problem.wastedUsd !== 0 && !first && (
          <span class="price">{problem.wastedUsd === null ? lost : money(problem.wastedUsd)}</span>
        )}
      </button>
      <p class="facts">
        {facts.join(' · ')}
        {source && (
          <>
            {' · '}
            <Link title={source.file} onClick={() => host.showSource({ turn: problem.example, problem: problem.id })}>
              {likelyPlace(source)}
            </Link>
          </>
        )}
      </p>
      {isOpen && (
        <div class="body">
          <p>{summary(problem)}</p>
          {first && <p>{behind(first)}</p>}
          {hasStopped ? (
            <Aside icon="check" text={outcome(problem)} />
          ) : (
            <>
              <Aside icon="lightbulb" text={advice(problem)} />
              <Aside icon="graph-line" text={whatIf(problem)} />
            </>
          )}
        </div>
      )}
    </li>
  );
}

function outcome(problem: Problem): string {
  const { fixed } = problem;
  const change =
    fixed && t('The hit ratio went from {0} to {1}.', percent(fixed.hitRatioBefore), percent(fixed.hitRatioAfter));
  return [stopped(problem), change].filter(Boolean).join(' ');
}

function Aside({ icon, text }: { icon: string; text: string | undefined }) {
  if (!text) return null;
  return (
    <p class="aside">
      <Icon name={icon} />
      {text}
    </p>
  );
}
