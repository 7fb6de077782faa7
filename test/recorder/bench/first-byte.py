"""Prints how many ms later the response to a POST begins than that to a PUT, which no hook looks at."""

import json, sys, time, urllib.request

watched_url, control_url, size, pairs = sys.argv[1:3] + [int(number) for number in sys.argv[3:]]
messages = [{"role": "user", "content": "word " * (size // 5)}]
body = json.dumps({"model": "claude-opus-5-5", "messages": messages}).encode()


def first_byte(method, url):
    # The recorder writes the previous call in this pause.
    time.sleep(0.01 + size / 5e7)
    start = time.perf_counter()
    with urllib.request.urlopen(urllib.request.Request(f"{url}/v1/messages", body, method=method)) as response:
        elapsed = time.perf_counter() - start
        response.read()
    return 1000 * elapsed


# Other work on the machine only ever adds time, so the fastest of each kind is the best estimate.
watched, control = zip(*((first_byte("POST", watched_url), first_byte("PUT", control_url)) for _ in range(pairs)))
print(min(watched) - min(control))
