"""Posts a prompt with each named client to each URL in job.json, and prints what the client made of the response."""

import asyncio
import hashlib
import importlib
import json
import urllib.error
import urllib.request

HEADERS = {"content-type": "application/json", "x-api-key": "key-in-a-header-0123456789"}


def with_httpx(name):
    def post(url, body):
        response = shared(name, importlib.import_module(name).Client).post(url, content=body, headers=HEADERS)
        return response.status_code, response.content

    return post


def with_async_httpx(name):
    async def post(url, body):
        async def pieces():
            yield body[:20]
            yield body[20:]

        client = shared(f"async {name}", importlib.import_module(name).AsyncClient)
        response = await client.post(url, content=pieces(), headers=HEADERS)
        return response.status_code, response.content

    return post


async def with_aiohttp(url, body):
    import aiohttp

    async with aiohttp.ClientSession(trust_env=True) as session:
        async with session.post(url, data=body, headers=HEADERS) as response:
            return response.status, await response.read()


def with_requests(url, body):
    import requests

    response = shared("requests", requests.Session).post(url, data=body, headers=HEADERS)
    return response.status_code, response.content


def with_urllib3(url, body):
    import urllib3

    pools = shared("urllib3", lambda: urllib3.PoolManager(retries=False))
    response = pools.request("POST", url, body=iter([body[:20], body[20:]]), headers=HEADERS, preload_content=False)
    return response.status, b"".join(response.stream(7))


def with_urllib(url, body):
    try:
        response = urllib.request.urlopen(urllib.request.Request(url, body, HEADERS))
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read()


def create(body):
    return json.dumps({"type": "response.create", **json.loads(body)})


def is_last(message):
    return json.loads(message)["type"] == "response.completed"


def with_websockets(url, body):
    from websockets.sync.client import connect

    with connect(url) as socket:
        socket.send([create(body)[:20], create(body)[20:]])
        return 101, next(filter(is_last, socket)).encode()


async def with_async_websockets(url, body):
    from websockets.asyncio.client import connect

    async with connect(url) as socket:
        await socket.send(create(body))
        async for message in socket:
            if is_last(message):
                return 101, message.encode()


async def with_aiohttp_socket(url, body):
    import aiohttp

    async with aiohttp.ClientSession() as session, session.ws_connect(url) as socket:
        await socket.send_json(json.loads(create(body)))
        async for message in socket:
            if is_last(message.data):
                return 101, message.data.encode()


def with_websocket_client(url, body):
    import websocket

    socket = websocket.create_connection(url)
    socket.send(create(body))
    message = next(filter(is_last, socket))
    socket.close()
    return 101, message.encode()


CLIENTS = {
    "httpx": with_httpx("httpx"),
    "async httpx": with_async_httpx("httpx"),
    "httpx2": with_httpx("httpx2"),
    "async httpx2": with_async_httpx("httpx2"),
    "aiohttp": with_aiohttp,
    "requests": with_requests,
    "urllib3": with_urllib3,
    "urllib": with_urllib,
    "websockets": with_websockets,
    "async websockets": with_async_websockets,
    "aiohttp socket": with_aiohttp_socket,
    "websocket-client": with_websocket_client,
}
made = {}


def shared(name, make):
    """A client that lasts, so that its connections are used again."""
    if name not in made:
        made[name] = make()
    return made[name]


async def main():
    with open("job.json") as file:
        job = json.load(file)
    for client in job["clients"]:
        for url in job["urls"]:
            messages = [{"role": "user", "content": f"{client} \u8bf4"}]
            prompt = {"model": "claude-opus-5-5", "max_tokens": 9, "messages": messages}
            body = json.dumps({"title": "This request holds no prompt."} if url.endswith("/tickets") else prompt).encode()
            try:
                result = CLIENTS[client](url, body)
                status, received = await result if asyncio.iscoroutine(result) else result
                outcome = {"status": status, "body": hashlib.sha1(received).hexdigest()}
            except Exception as error:
                outcome = {"error": type(error).__name__}
            print(json.dumps({"client": client, "url": url, **outcome}))


asyncio.run(main())
