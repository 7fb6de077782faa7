// Stands in for an SDK, so that there is nothing to install. It has no real key, so it can never cost money.

const BASE_URL = process.env.ANTHROPIC_BASE_URL ?? 'https://api.anthropic.com';

export async function callModel(request) {
  const response = await fetch(`${BASE_URL}/v1/messages`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'anthropic-version': '2023-06-01', 'x-api-key': 'none' },
    body: JSON.stringify(request),
  });
  if (!response.ok) throw new Error('The sample has no API key. Run it with Replay: see README.md.');
  return response.json();
}
