/** SARIF 2.1.0, with the fields that GitHub's code scanning asks for. */

import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { version } from '../../package.json';
import type { Cause } from '../common/causes';
import { isOpenFault } from '../common/reported';
import { visibleLine } from '../common/visible';
import type { BlamedProblem, SourceRange } from '../engine/api';
import { PROJECT_FILE } from '../engine/reports/project-file';
import { advice, causeName, title } from '../wording/problems';
import { fixLead } from '../wording/sources';
import { codeBlock, plain } from './markdown';
import * as outline from './outline';
import { print, toJson } from './output';
import { RECORDINGS, shortPath } from './session';

/** GitHub rejects a run with more results. */
const MOST_RESULTS = 25_000;

/** Each problem is a result. */
export function printSarifReport(report: outline.ShownReport): void {
  const problems = report.problems.slice(0, MOST_RESULTS);
  const causes = [...new Set(problems.map(({ cause }) => cause))];
  const warnings = outline.warnings(report);
  if (problems.length < report.problems.length)
    warnings.push(`Only the ${MOST_RESULTS} costliest problems are listed.`);
  const factsOf = outline.problemFacts(report);
  const run = {
    tool: { driver: { name: 'Cacheblame', version, semanticVersion: version, rules: causes.map(rule) } },
    invocations: [
      {
        executionSuccessful: report.internalErrors.length === 0,
        toolExecutionNotifications: warnings.map((text) => ({ level: 'warning', message: message([text]) })),
      },
    ],
    columnKind: 'utf16CodeUnits',
    results: problems.map((problem) => ({
      ruleId: problem.cause,
      ruleIndex: causes.indexOf(problem.cause),
      ...result(problem, factsOf(problem)),
    })),
  };
  print(toJson({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] }));
}

function rule(cause: Cause): object {
  const name = causeName(cause);
  const help = `${advice({ cause, evidence: {} })} To keep such a problem, run: cacheblame accept KEY REASON`;
  return {
    id: cause,
    name: cause.replace(/(?:^|-)(.)/g, (_, initial: string) => initial.toUpperCase()),
    shortDescription: { text: name },
    fullDescription: {
      text: `${name}. Requests read less from the prompt cache than they could have, so they cost more.`,
    },
    help: { text: help, markdown: plain(help) },
    defaultConfiguration: { level: 'error' },
    properties: { tags: ['performance', 'prompt-cache'], 'problem.severity': 'error' },
  };
}

function result(problem: BlamedProblem, facts: outline.Fact[]): object {
  const { id, source, fix, accepted, requests, lostTokens, wastedUsd } = problem;
  const doubt = source && outline.sourceDoubt(source);
  const related = [
    ...new Map(
      [...(source?.computedAt ? [source.computedAt] : []), ...(source?.flow ?? []), ...problem.alternatives].map(
        (range) => [outline.sourcePlace(range), range],
      ),
    ),
  ];
  const { text, markdown } = message([
    `${title(problem)}${doubt ? ` (${doubt})` : ''}.`,
    ...facts.map((fact) => fact.join(': ')),
    `key: ${id}`,
  ]);
  // Code scanning shows a related location only where the message links to it.
  const links = related.map(([place], at) => `[${literal(place)}](${at + 1})`).join(', ');
  const more = (code: (snippet: NonNullable<typeof fix>) => string) =>
    [fix && doubleBraces(`${fixLead(fix)}\n${code(fix)}`), links && `See also: ${links}`].filter(Boolean);
  return {
    level: !isOpenFault(problem) ? 'note' : problem.behind ? 'warning' : 'error',
    message: {
      text: [text, ...more(({ code }) => escapeLinks(code))].join('\n'),
      markdown: [markdown, ...more((snippet) => codeBlock(snippet).join('\n'))].join('\n\n'),
    },
    locations: [source ? sourceLocation(source) : fallbackLocation(problem)],
    relatedLocations: related.map(([place, range], at) => ({
      id: at + 1,
      ...sourceLocation(range),
      message: { text: literal(place) },
    })),
    // The key holds no line number, so an alert stays the same alert when the code around it moves.
    partialFingerprints: { primaryLocationLineHash: id },
    ...(accepted && {
      suppressions: [{ kind: accepted.by === 'comment' ? 'inSource' : 'external', justification: accepted.reason }],
    }),
    properties: { key: id, requests, lostTokens, wastedUsd, confidence: source?.confidence },
  };
}

/** SARIF reads braces as placeholders and brackets as links, and code scanning shows the text as Markdown. */
function message(lines: string[]): { text: string; markdown: string } {
  return { text: lines.map(literal).join('\n'), markdown: doubleBraces(lines.map(plain).join('\n\n')) };
}

const doubleBraces = (text: string) => text.replace(/[{}]/g, '$&$&');
const escapeLinks = (text: string) => text.replace(/[\\[\]]/g, '\\$&');
const literal = (text: string) => doubleBraces(escapeLinks(visibleLine(text)));

function sourceLocation(source: SourceRange): object {
  const { line, column, endLine, endColumn } = source;
  return location(outline.sourcePath(source), {
    startLine: line,
    startColumn: column + 1,
    endLine,
    endColumn: endColumn + 1,
  });
}

/**
 * A problem with no source goes on its log line. A recording has a new name on each run, which would close and reopen
 * the alert, so its problems go on the project file, where they can be accepted.
 */
function fallbackLocation({ seenAt }: BlamedProblem): object {
  const isPassing = seenAt.file === '-' || seenAt.file.split(/[\\/]/).includes(RECORDINGS);
  const [file, line] = isPassing ? [PROJECT_FILE, 1] : [shortPath(seenAt.file), seenAt.line];
  return location(file, { startLine: line, startColumn: 1, endLine: line, endColumn: 2 });
}

function location(file: string, region: object): object {
  const uri = path.isAbsolute(file) ? pathToFileURL(file).href : file.split(/[\\/]/).map(encodeURIComponent).join('/');
  return { physicalLocation: { artifactLocation: { uri }, region } };
}
