"""Computes, awaits and parses, and prints its CPU time from the start of the process."""

import asyncio, json, time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


async def step(number):
    return json.loads(json.dumps({"round": number, "value": fibonacci(10)}))


async def main():
    for number in range(80_000):
        await asyncio.create_task(step(number))


asyncio.run(main())
print(time.process_time())
