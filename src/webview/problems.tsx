import { t } from '@vscode/l10n';
import { useRef, useState } from 'preact/hooks';
import type { ListedProblem, Overview } from '../engine/api';
import { exact } from '../wording/numbers';
import { host } from './connection';
import { ActionLink, Link } from './controls';
import { ProblemCard } from './problem-card';
import type { Snapshot, Target } from './protocol';

const PAGE = 20;

export function isToFix({ severity, fixed, accepted }: ListedProblem): boolean {
  return severity === 'fault' && !fixed && !accepted;
}

export function isDoubtful({ noteReason }: ListedProblem): boolean {
  return noteReason === 'doubtful';
}

/** The problems in the order in which to fix them. The open one is that of the selection or, at first, the costliest. */
export function Problems(props: {
  snapshot: Snapshot;
  overview: Overview;
  selected: string | undefined;
  onSelect(target: Target): void;
}) {
  const { snapshot } = props;
  const { problems } = props.overview;
  const { hidden } = snapshot;
  const [limit, setLimit] = useState(PAGE);
  const toFix = problems.filter(isToFix);
  const rest = problems.filter((problem) => !isToFix(problem) && !problem.fixed);
  const groups: [string, ListedProblem[]][] = [
    [t('Fix first'), toFix.slice(0, 1)],
    [t('Then'), toFix.slice(1)],
    [t('Fixed'), problems.filter(({ fixed }) => fixed)],
    [t('Accepted'), rest.filter(({ accepted }) => accepted)],
    [t('Other misses'), rest.filter(({ accepted }) => !accepted)],
    [t('Outside the filter'), hidden],
  ];
  const byId = (id: string | undefined) => [...problems, ...hidden].find((problem) => problem.id === id);
  // A request with no problem leaves the list as it is.
  const lastSelected = useRef(props.selected);
  lastSelected.current = props.selected ?? lastSelected.current;
  // With nothing to fix, a doubt is what the summary speaks of, so its reason is shown.
  const first = toFix[0] ?? problems.find(isDoubtful);
  const open = byId(props.selected) ?? problems.find(({ id }) => id === lastSelected.current) ?? first;

  const show = (problem: ListedProblem) => {
    const target = { turn: problem.example, problem: problem.id };
    props.onSelect(target);
    void host.reveal(target);
  };

  return groups.map(
    ([heading, group]) =>
      group.length > 0 && (
        <section key={heading} aria-label={heading}>
          <header>
            <h3>{heading}</h3>
            {group === hidden && <ActionLink action="clearFilters">{t('Clear filters')}</ActionLink>}
          </header>
          <ul class="problems">
            {group.slice(0, limit).map((problem) => (
              <ProblemCard
                key={problem.id}
                problem={problem}
                snapshot={snapshot}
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
