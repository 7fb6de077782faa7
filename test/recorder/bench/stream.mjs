/** Reads a long stream, and prints the CPU time of that in microseconds. */
const body = JSON.stringify({ model: 'claude-opus-5-5', stream: true, messages: [{ role: 'user', content: 'Hi' }] });
const response = await fetch(`${process.argv[2]}/v1/messages`, { method: 'POST', body });
const before = process.cpuUsage();
await response.text();
const { user, system } = process.cpuUsage(before);
console.log(user + system);
