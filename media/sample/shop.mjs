// The made-up shop: the messages that reach the agent, and what its tools find. Both are the same on every run.

export const inbox = [
  {
    questions: [
      'Checkout felt slow this morning. Find out why.',
      'Did any confirmation mails get stuck?',
      'Good. Check once more, then tell the team.',
    ],
  },
  { questions: ['Paged: orders are failing in eu-west.'], incident: { id: 'INC-2041', severity: 'SEV2' } },
];

const now = Date.parse('2026-12-15T09:12:00Z');
let state = 2041;

/** A whole number from `low` up to `high`. */
function between(low, high) {
  state = (state * 48271) % 2147483647;
  return low + (state % (high - low + 1));
}

const hex = (length) => Array.from({ length }, () => between(0, 15).toString(16)).join('');

const regions = ['eu-west', 'us-east', 'ap-south'];
const pick = (list) => list[between(0, list.length - 1)];
const lines = (count, line) => Array.from({ length: count }, (_, at) => line(count - at)).join('\n');
const clock = (time) => new Date(time).toISOString().slice(11, 19);

const readings = {
  latency_ms: () => `${between(90, 180)},${between(320, 980)},${between(990, 2400)}`,
  error_rate: () => `${between(2100, 2900)},${between(1, 40)},${between(0, 12)}`,
  pool_in_use: () => `${between(40, 70)},${between(71, 100)},${between(0, 14)}`,
  queue_depth: () => `${between(0, 240)},${between(180, 420)},${between(1, 95)}`,
};
const headings = {
  latency_ms: 'p50,p95,p99',
  error_rate: 'requests,failed,retried',
  pool_in_use: 'mean,peak,waiting',
  queue_depth: 'queued,sent,oldest_s',
};
const changes = [
  'update dependencies',
  'tune the cache size',
  'reuse connections',
  'add a metric',
  'shorten a timeout',
];

function searchLogs({ phrase }) {
  const level = /failed|timed out/.test(phrase) ? 'ERROR' : 'WARN';
  const line = (ago) =>
    `${clock(now - ago * 7000)} ${level} ${pick(regions)} req_${hex(8)} ${phrase} (${between(40, 2400)} ms)`;
  return lines(between(55, 80), line);
}

export const systems = {
  query_metrics: ({ metric }) =>
    `minute,region,${headings[metric]}\n${lines(40, (ago) =>
      regions.map((region) => `${clock(now - ago * 60_000).slice(0, 5)},${region},${readings[metric]()}`).join('\n'),
    )}`,
  search_logs: searchLogs,
  get_traces: ({ endpoint }) =>
    lines(between(24, 32), () => {
      const spans = ['queue', 'database', 'downstream', 'render'].map((span) => `  ${span} ${between(4, 900)} ms`);
      return [`trace ${hex(16)} ${endpoint} ${pick(regions)}`, ...spans].join('\n');
    }),
  list_deploys: ({ service }) =>
    lines(20, (left) => {
      const when = new Date(now - ((20 - left) * 11 + 0.3) * 3_600_000).toISOString().slice(0, 16);
      return `${when} ${service} release ${410 + left} ${hex(7)} ${pick(changes)}`;
    }),
  post_status: () => 'Posted.',
  request_change: () => 'Approved and applied.',
};
