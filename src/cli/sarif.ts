import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { version } from '../../package.json';
import { visibleLine } from '../common/visible';
import type { SourceRange } from '../engine/api';
import { causeName, title } from '../wording/problems';
import type { BlamedProblem, BlamedReport } from './blamed';
import { plain } from './markdown';
import * as outline from './outline';
import { shortPath } from './session';
import { toJson } from './text';

/** SARIF 2.1.0, with a result for each problem: on its source line if there is one, or else on its log line. */
export function sarifReport(report: BlamedReport): string {
  const rules = [...new Set(report.problems.map(({ cause }) => cause))].map((cause) => ({
    id: cause,
    shortDescription: { text: causeName(cause) },
    properties: { tags: ['performance', 'prompt-cache'] },
  }));
  const notifications = outline.warnings(report).map((text) => ({ level: 'warning', message: message([text]) }));
  return toJson({
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'Cacheblame', version, rules } },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: notifications }],
        columnKind: 'utf16CodeUnits',
        results: report.problems.map((problem) => result(problem, report)),
      },
    ],
  });
}

function result(problem: BlamedProblem, report: BlamedReport): object {
  const { cause, severity, source, seenAt, requests, lostTokens, wastedUsd } = problem;
  const doubt = source && outline.sourceDoubt(source);
  const facts = outline.problemFacts(problem, report).map(([label, text]) => `${label}: ${text}`);
  const logged = seenAt && location(shortPath(seenAt.file), { startLine: seenAt.line });
  const related = [...problem.alternatives, ...(source?.computedAt ? [source.computedAt] : [])];
  return {
    ruleId: cause,
    level: severity === 'note' ? 'note' : problem.behind ? 'warning' : 'error',
    message: message([`${title(problem)}${doubt ? ` (${doubt})` : ''}.`, ...facts]),
    locations: source ? [sourceLocation(source)] : logged ? [logged] : [],
    relatedLocations: related.map((range, id) => ({ id, ...sourceLocation(range) })),
    properties: { requests, lostTokens, wastedUsd, confidence: source?.confidence },
  };
}

/** SARIF reads braces as placeholders and brackets as links, and code scanning shows the text as Markdown. */
function message(lines: string[]): object {
  const text = lines.map((line) => visibleLine(line).replace(/[\\[\]]/g, '\\$&')).join('\n');
  const literal = (string: string) => string.replace(/[{}]/g, '$&$&');
  return { text: literal(text), markdown: literal(lines.map(plain).join('\n\n')) };
}

function sourceLocation(source: SourceRange): object {
  const { line, column, endLine, endColumn } = source;
  return location(outline.sourcePath(source), {
    startLine: line,
    startColumn: column + 1,
    endLine,
    endColumn: endColumn + 1,
  });
}

function location(file: string, region: object): object {
  const uri = path.isAbsolute(file) ? pathToFileURL(file).href : file.split(/[\\/]/).map(encodeURIComponent).join('/');
  return { physicalLocation: { artifactLocation: { uri }, region } };
}
