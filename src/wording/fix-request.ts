/** The text that asks a coding agent to fix a problem. It quotes no log text, as it leaves the user's machine. */

import { t } from '@vscode/l10n';
import { visibleLine } from '../common/visible';
import type { BlamedProblem, Run, SourceRange } from '../engine/api';
import { masked } from './masking';
import { advice, cost, position, summary, title, whatIf } from './problems';
import { acceptance, commandLine, proportion } from './runs';
import { changedSinceRun, fixLead, flowPath, whyBlamed } from './sources';

/** `run` is the run that showed the problem. Its logs should be given relative to the workspace. */
export function fixRequest(unmasked: BlamedProblem, run: Run | undefined): string {
  const problem = masked(unmasked);
  const { source, alternatives, fix, path, byte } = problem;
  const place = ({ file, line }: SourceRange) => `${visibleLine(file)}:${line}`;
  const lines = [
    t('Fix this prompt cache problem: {0} ({1}).', title(problem), problem.id),
    t('What happens: {0}', summary(problem)),
    path && t('Where in the request: {0}', position({ path, byte })),
    source && t('Source: {0} ({1} confidence): {2}', place(source), source.confidence, visibleLine(source.preview)),
    source && whyBlamed(source),
    source?.flow?.length && t('Path to the model call: {0}', flowPath(source) ?? ''),
    source?.computedAt && t('The value is computed at {0}.', place(source.computedAt)),
    alternatives.length > 0 && t('Other places that fit: {0}', alternatives.map(place).join(', ')),
    changedSinceRun(problem),
    t('Cost: {0}', [cost(problem), proportion(problem)].filter(Boolean).join(' · ')),
    whatIf(problem),
    acceptance(problem),
    t('How to fix it: {0}', advice(problem)),
    fix && `${fixLead(fix)}\n\`\`\`${fix.language}\n${fix.code}\n\`\`\``,
    t(
      'Keep the information that the model needs. Then check the fix with this command, which exits with 0 when no fault is left:',
    ),
    verifyCommand(run),
    run?.folder && run.folder !== '.' && t('The program was started in the folder {0}.', visibleLine(run.folder)),
  ];
  return lines.filter(Boolean).join('\n');
}

/** A recorded run is replayed for free. For any other log, the program has to be recorded. */
export function verifyCommand(run: Run | undefined): string {
  const replayed = run?.recorded ? run.logs.flatMap((log) => ['--replay', log]) : [];
  const start = commandLine(['cacheblame', 'record', ...replayed, '--fail-on-fault', '--']);
  return `${start} ${run?.command ? commandLine(run.command) : t('<the command that starts the program>')}`;
}
