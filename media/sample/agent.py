"""Answers one message, then saves the conversation so that the next run can resume it."""

import json
import sys
from pathlib import Path

from anthropic import Anthropic
from ops import open_incident, run_tool  # The shop's own systems: not part of the sample.

from prompt import system_prompt
from tools import tool_definitions

client = Anthropic()


def answer(messages):
    while True:
        reply = client.messages.create(
            model="claude-opus-5-5",
            max_tokens=4096,
            cache_control={"type": "ephemeral"},
            tools=tool_definitions(),
            system=system_prompt(open_incident()),
            messages=messages,
        )
        messages.append({"role": "assistant", "content": [block.to_dict() for block in reply.content]})
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": run_tool(block.name, block.input)}
            for block in reply.content
            if block.type == "tool_use"
        ]
        if not results:
            return reply.content[0].text
        messages.append({"role": "user", "content": results})


if __name__ == "__main__":
    session = Path(sys.argv[1])
    messages = json.loads(session.read_text()) if session.exists() else []
    messages.append({"role": "user", "content": sys.argv[2]})
    print(answer(messages))
    session.write_text(json.dumps(messages))
