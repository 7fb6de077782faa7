"""Reads a long stream, and prints the CPU time of that in microseconds."""

import json, sys, time, urllib.request

body = json.dumps({"model": "claude-opus-5-5", "stream": True, "messages": [{"role": "user", "content": "Hi"}]})
response = urllib.request.urlopen(f"{sys.argv[1]}/v1/messages", body.encode())
before = time.process_time()
response.read()
print((time.process_time() - before) * 1e6)
