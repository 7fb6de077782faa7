// The on-call agent's system prompt.

import { readFileSync } from 'node:fs';

const ROLE = `You are the on-call assistant for the checkout service of an online shop.
You look into alerts, explain what you find, and propose the smallest safe fix.

Work from evidence. Read metrics before logs, and logs before code. Say which
query supports each claim, and say so plainly when the data cannot tell.
Never change production without an approval from the engineer on call.
`;

const RUNBOOK = readFileSync(new URL('prompts/runbook.md', import.meta.url), 'utf8');

function incidentSection(incident) {
  return `# Open incident ${incident.id}
Severity: ${incident.severity}
Current time: ${new Date().toISOString()}
Customers are affected. Restore service first and explain later.
Post a status update whenever what you know changes.
`;
}

export function systemPrompt(incident) {
  const blocks = [
    { type: 'text', text: ROLE },
    { type: 'text', text: RUNBOOK, cache_control: { type: 'ephemeral' } },
  ];
  if (incident) blocks.push({ type: 'text', text: incidentSection(incident) });
  return blocks;
}
