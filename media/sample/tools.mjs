// What the agent can do.

import { askLogReader } from './log-reader.mjs';
import { systems } from './shop.mjs';

function schema(fields) {
  const properties = Object.entries(fields).map(([name, description]) => [name, { type: 'string', description }]);
  return { type: 'object', properties: Object.fromEntries(properties), required: Object.keys(fields) };
}

const TOOLS = [
  {
    name: 'query_metrics',
    description:
      'Read one metric of a service, a row a minute for each region. ' +
      'Start here: metrics are cheap, and they show when a problem began.',
    input_schema: schema({
      service: 'The service, such as checkout or payments.',
      metric: 'One of latency_ms, error_rate, pool_in_use and queue_depth.',
    }),
  },
  {
    name: 'get_traces',
    description: 'Return the slowest recent traces of an endpoint, with the time spent in each span.',
    input_schema: schema({ endpoint: 'A method and a path, such as POST /orders.' }),
  },
  {
    name: 'search_logs',
    description:
      'Return the newest log lines of a service that hold a phrase. ' +
      'For a question that needs many searches, use ask_log_reader.',
    input_schema: schema({ service: 'The service whose logs to search.', phrase: 'Exact text to find.' }),
  },
  {
    name: 'ask_log_reader',
    description: 'Hand a question to a subagent that reads logs at length and returns a short answer.',
    input_schema: schema({ question: 'One self-contained question that names the service.' }),
  },
  {
    name: 'list_deploys',
    description: 'List recent deploys and configuration changes of a service, newest first.',
    input_schema: schema({ service: 'The service whose history to list.' }),
  },
  {
    name: 'request_change',
    description: 'Ask the engineer on call to approve a change to production, and wait for the answer.',
    input_schema: schema({ change: 'What to change, and how to undo it.', reason: 'The evidence for it.' }),
  },
  {
    name: 'post_status',
    description: "Post a short update to the team's channel. Lead with the effect on customers.",
    input_schema: schema({ text: 'At most three sentences.' }),
  },
];

const uses = Object.fromEntries(TOOLS.map((tool) => [tool.name, 0]));

export function toolDefinitions() {
  const tools = [...TOOLS];
  tools.sort((a, b) => uses[b.name] - uses[a.name]); // The most used come first.
  return tools;
}

export function runTool(name, input) {
  uses[name]++;
  return name === 'ask_log_reader' ? askLogReader(input.question) : systems[name](input);
}
