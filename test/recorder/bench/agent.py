"""Holds a conversation of 100 calls, and prints the CPU time of a call in ms. It uses Anthropic's SDK if it can."""

import json, sys, time, urllib.request

try:
    import anthropic

    create = anthropic.Anthropic(base_url=sys.argv[1], api_key="none").messages.create
except ImportError:

    def create(**request):
        urllib.request.urlopen(f"{sys.argv[1]}/v1/messages", json.dumps(request).encode()).read()


messages = []
before = time.process_time()
for turn in range(100):
    messages.append({"role": "user", "content": f"Question {turn}. {'word ' * 100}"})
    create(model="claude-opus-5-5", max_tokens=9, messages=messages)
    messages.append({"role": "assistant", "content": "OK"})
print((time.process_time() - before) * 1000 / 100)
