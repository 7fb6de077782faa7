/** What the benchmark times. A row runs one command on one generated workload, and checks the answer. */
import fs from 'node:fs';
import { beside, mistakesIn } from './measure.mjs';
import { workloads } from './workloads.mjs';

const cli = beside('../../dist/cli.js');
const report =
  (...options) =>
  (log) => [cli, 'report', log, ...options];
const json = (output) => JSON.parse(output.toString());

function occurrences(output, text) {
  let count = 0;
  for (let at = output.indexOf(text); at >= 0; at = output.indexOf(text, at + 1)) count++;
  return count;
}

const unless = (got, wanted, what) => (got === wanted ? [] : [`${got} ${what}, not ${wanted}`]);

/** For an output that is too long to parse. Each wanted item has `key` once. */
const counting = (key, wanted) => (output, answer) => [
  ...unless(occurrences(output, `"${key}":`), wanted(answer), `times "${key}"`),
  ...(output.includes(String(answer.totals.input)) ? [] : ['the total input is wrong']),
];

/**
 * `peer` is `loop`, `ccusage`, `release` (the command given with --against), `node` (an empty program) or `tenth` (the
 * same command on a tenth of the workload). A row with `runs` takes too long to repeat more often.
 */
const row = (workload, options) => ({
  workload,
  about: workloads[workload].about,
  command: report('--json'),
  check: (output, answer) => mistakesIn(json(output), answer),
  peer: 'loop',
  ...options,
});

/** The rows of docs/performance.md. Those of one workload are together, so that it is generated once. */
export const pageRows = {
  agents: row('agents'),
  workspace: row('agents', {
    about: 'The same, with `--workspace` on this project',
    command: report('--json', '--workspace', beside('../..')),
  }),
  compare: row('agents', {
    about: '`compare` of that log with itself',
    command: (log) => [cli, 'compare', log, log, '--json'],
    check: (output, { totals }) => {
      const { after, fixed, introduced } = json(output);
      return [
        ...unless(after.input, totals.input, 'tokens'),
        ...unless(fixed.length + introduced.length, 0, 'changes'),
      ];
    },
    runs: 1,
  }),
  python: row('python'),
  small: row('small'),
  rebuilt: row('rebuilt', { peer: 'ccusage' }),
  editor: row('rebuilt', {
    about: 'The same, followed in the editor’s worker',
    command: (log) => [beside('in-worker.mjs'), log],
    check: (output, { totals }) => unless(json(output).input, totals.input, 'tokens'),
    peer: 'ccusage',
  }),
  transcripts: row('transcripts', { peer: 'ccusage' }),
  bulky: row('bulky', { peer: 'ccusage' }),
  chain: row('chain', { peer: 'tenth' }),
  chains: row('chains', { peer: 'tenth' }),
  million: row('million', { peer: 'tenth' }),
  requests: row('million', {
    about: 'The same, with `--requests`',
    command: report('--json', '--requests'),
    check: counting('expectedRead', ({ totals }) => totals.requests),
    runs: 1,
  }),
  misses: row('misses', { check: counting('problem', ({ breaks }) => breaks.length), peer: 'tenth', runs: 1 }),
  users: row('users', { peer: 'release', runs: 1 }),
  named: row('named', { peer: 'release', runs: 1 }),
  breaks: row('breaks', { peer: 'release', runs: 1 }),
  sarif: row('problems', {
    about: 'SARIF for 20,000 agents that each break',
    command: report('--sarif', '--all'),
    // A problem is named by the text around its place, and a few generated agents share that text.
    check(output, { breaks }) {
      const requests = json(output).runs[0].results.reduce((sum, { properties }) => sum + properties.requests, 0);
      return unless(requests, breaks.length, 'requests in the results');
    },
    peer: 'tenth',
    runs: 1,
  }),
  template: row('ten', {
    about: '`sections` on 470 kB of unclosed `{{ {% ${ {#`',
    command(log) {
      const source = `${log}.j2`;
      fs.writeFileSync(source, '{{ {% ${ {# '.repeat(39_200));
      return [cli, 'sections', source, '--json'];
    },
    check: (output) => (json(output) ? [] : ['no answer']),
    peer: 'node',
  }),
  ten: row('ten', { peer: 'node', runs: 21 }),
};

/** The page's rows, and one for each other workload. */
export const allRows = {
  ...pageRows,
  ...Object.fromEntries(
    Object.entries(workloads)
      .filter(([name]) => !Object.values(pageRows).some(({ workload }) => workload === name))
      .map(([name, { sessionBytes }]) => [name, row(name, sessionBytes && { peer: 'ccusage' })]),
  ),
};
