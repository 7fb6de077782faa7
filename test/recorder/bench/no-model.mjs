/** Computes, awaits and parses, and prints its CPU time from the start of the process. */
const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
for (let round = 0; round < 1e6; round++) await JSON.parse(JSON.stringify({ round, value: fibonacci(8) }));
const { user, system } = process.cpuUsage();
console.log(user + system);
