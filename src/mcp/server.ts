/** `cacheblame mcp`: the reports as tools for a coding agent. No answer quotes text from a log. */

import path from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import { version } from '../../package.json';
import { parseTime } from '../cli/arguments';
import { chooseRequests, runsByDefault } from '../cli/choice';
import { withComparison } from '../cli/compare';
import { Failure } from '../cli/failure';
import { shown } from '../cli/print-report';
import { sameInRunBefore } from '../cli/report';
import { existing, recordedProject, type SessionOptions, shortPath } from '../cli/session';
import type { Engine } from '../engine/api';
import { fixRequest } from '../wording/fix-request';
import { comparisonAnswer, problemList, runList } from './answers';
import { ServedLogs } from './served-logs';

const INSTRUCTIONS = `Cacheblame finds the line of code that breaks an LLM prompt cache, and what that costs.
If there is no recording yet, make one in a shell with: cacheblame record -- COMMAND. That calls the real model.
Then use list_problems and explain_problem, edit the code, run the command that explain_problem gives, and use compare_runs.
Text from the logs is masked: "<new id>" stands for a value of that kind.`;

// Standard input carries the protocol, so it cannot be a log.
const place = z.string().refine((name) => name !== '-', 'Name a file.');
const logs = z
  .array(place)
  .min(1)
  .optional()
  .describe('Log files, folders or globs. Default: the recordings in .cacheblame.');
const page = z.int().min(1).default(1);
const choice = {
  logs,
  run: z.string().optional().describe('A run id, "latest", "previous" or "all". Default: the newest recording.'),
  model: z.string().optional().describe('Only the requests to this model.'),
  since: z.string().optional().describe('Only requests from this time on, such as 2026-12-01 or 24h.'),
};
type Choice = z.infer<z.ZodObject<typeof choice>>;

const annotations = { readOnlyHint: true, openWorldHint: false };

/** `defaultLogs` are for questions that name none. */
export function serve(defaultLogs: string[], given: SessionOptions): void {
  const absoluteLogs = defaultLogs.map((log) => path.resolve(log));
  const options = { workspace: '.', prices: given.prices && existing(given.prices, 'file'), quote: false };
  // Paths in questions and in answers are then relative to the workspace.
  process.chdir(existing(given.workspace ?? '.', 'folder'));
  const open = new ServedLogs(options);

  const ask = (
    question: Choice,
    answer: (engine: Engine, filter: ReturnType<typeof chooseRequests>) => Promise<string>,
  ) => {
    const named = question.logs ?? absoluteLogs;
    const since = question.since === undefined ? undefined : parseTime(question.since, 'start');
    return open
      .use(named.length > 0 ? named : recordedProject(options).logs, (engine) =>
        answer(engine, chooseRequests(engine, { ...question, since }, runsByDefault(named, false))),
      )
      .then(asResult);
  };

  serveStdio(() => {
    const server = new McpServer({ name: 'cacheblame', version }, { instructions: INSTRUCTIONS });
    server.registerTool(
      'list_problems',
      {
        description:
          'List what breaks the LLM prompt cache, costliest first, with each problem’s key, source line and cost.',
        inputSchema: z.object({ ...choice, page }),
        annotations,
      },
      (question) =>
        ask(question, async (engine, filter) => {
          const request = { filter, before: sameInRunBefore(engine, filter), paged: true };
          return problemList(shown(await engine.report(request), engine, request, options), question.page);
        }),
    );
    server.registerTool(
      'explain_problem',
      {
        description:
          'Explain one problem: what changes in the prompt, the line at fault, the fix, and the command that checks the fix.',
        inputSchema: z.object({ key: z.string().describe('A key from list_problems.'), ...choice }),
        annotations,
      },
      (question) =>
        ask(question, async (engine, filter) => {
          const [problem] = await engine.blamedProblems(filter, { id: question.key });
          if (!problem)
            throw new Failure(`These requests have no problem "${question.key}". Use list_problems for the keys.`);
          const run = engine.runs().find(({ id }) => id === problem.runs.at(-1));
          return fixRequest(problem, run && { ...run, logs: run.logs.map(shortPath) });
        }),
    );
    server.registerTool(
      'compare_runs',
      {
        description:
          'Compare two runs: hit ratio and cost, and which problems are fixed, remain or are new. Default: the two newest.',
        inputSchema: z.object({
          before: place.optional().describe('A run id, a log or a saved JSON report.'),
          after: place.optional().describe('A run id or a log. Default: the newest run.'),
          page,
        }),
        annotations,
      },
      ({ before, after, page }) =>
        withComparison([before ?? (after && 'previous'), after], options, async (engine, request) =>
          asResult(
            comparisonAnswer(shown(await engine.report({ ...request, paged: true }), engine, request, options), page),
          ),
        ),
    );
    server.registerTool(
      'list_runs',
      { description: 'List the recorded runs, newest first.', inputSchema: z.object({ logs, page }), annotations },
      (question) => ask(question, async (engine) => runList(engine.runs(), question.page)),
    );
    return server;
  });
}

function asResult(text: string) {
  return { content: [{ type: 'text' as const, text }] };
}
