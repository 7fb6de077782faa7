"""A four-turn chat with a clock in its system prompt. LiteLLM's logging payloads go to payloads.jsonl."""

import asyncio
import json
import sys

import litellm
from litellm.integrations.custom_logger import CustomLogger


class FileLogger(CustomLogger):
    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        with open("payloads.jsonl", "a") as log:
            log.write(json.dumps(kwargs["standard_logging_object"], default=str) + "\n")
        logged.release()


async def main(stream):
    rules = "Answer briefly, and name the source of each figure that you give. " * 300
    messages = []
    for minute in ("00", "00", "01", "02"):
        text = f"It is 2026-12-01T09:{minute}:00Z now. {rules}"
        system = {"role": "system", "content": [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]}
        messages.append({"role": "user", "content": f"Question {len(messages)}"})
        reply = await litellm.acompletion("anthropic/claude-sonnet-4-6", [system, *messages], stream=stream)
        if stream:
            async for _ in reply:
                pass
        await logged.acquire()
        messages.append({"role": "assistant", "content": "OK"})


logged = asyncio.Semaphore(0)
litellm.callbacks = [FileLogger()]
asyncio.run(main(sys.argv[1] == "streamed"))
