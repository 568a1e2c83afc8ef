"""The official Python MCP client, as a program that the end-to-end tests drive.

`client.py URL legacy|modern` prints what it learnt on connecting, then makes the tool call on each line of stdin and
prints its result, all as JSON lines. With `--sign-in` it also prints each link that the person must open.
"""

import argparse
import asyncio
import json
import sys

from mcp import Client
from mcp.client.oauth import BrowserAuth, ServerSettings
from pydantic import BaseModel

MODES: dict[str, str] = {"legacy": "legacy", "modern": "auto"}


def as_sent(model: BaseModel) -> dict[str, object]:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


async def show_link(url: str) -> None:
    print(json.dumps({"open": url}), flush=True)


async def converse(url: str, era: str, sign_in: bool, scope: list[str] | None) -> None:
    settings = {url: ServerSettings(scopes=scope)}
    auth = BrowserAuth("Python SDK", server_settings=settings, open_url=show_link) if sign_in else None
    async with Client(url, mode=MODES[era], auth=auth) as client:
        tools = [as_sent(tool) for tool in (await client.list_tools()).tools]
        print(json.dumps({"protocolVersion": client.protocol_version, "tools": tools}), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            result = await client.call_tool(call["name"], call["arguments"])
            print(json.dumps(as_sent(result)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("url")
    parser.add_argument("era", choices=MODES)
    parser.add_argument("--sign-in", action="store_true")
    parser.add_argument("--scope", action="append", help="to ask for first, in place of those that the server names")
    asyncio.run(converse(**vars(parser.parse_args())))
