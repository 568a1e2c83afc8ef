"""The official Python MCP client, as a program that the end-to-end tests drive.

`client.py URL legacy|modern` prints what it learnt on connecting, then makes the tool call on each line of stdin and
prints its result, all as JSON lines.
"""

import asyncio
import json
import sys

from mcp import Client
from pydantic import BaseModel

MODES: dict[str, str] = {"legacy": "legacy", "modern": "auto"}


def as_sent(model: BaseModel) -> dict[str, object]:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


async def converse(url: str, era: str) -> None:
    async with Client(url, mode=MODES[era]) as client:
        tools = [as_sent(tool) for tool in (await client.list_tools()).tools]
        print(json.dumps({"protocolVersion": client.protocol_version, "tools": tools}), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            result = await client.call_tool(call["name"], call["arguments"])
            print(json.dumps(as_sent(result)), flush=True)


if __name__ == "__main__":
    asyncio.run(converse(*sys.argv[1:]))
