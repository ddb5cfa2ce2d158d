"""Carries out a job (see job.ts) with the Python client of the 2024-11-05 era."""

import asyncio
import json
import sys
from typing import Any

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client


async def run(job: dict[str, Any]) -> dict[str, Any]:
    target = job["target"]
    transport = (
        sse_client(target["url"])
        if target["kind"] == "sse"
        else stdio_client(StdioServerParameters(command=target["command"], env=target["env"]))
    )
    async with transport as streams, ClientSession(*streams) as session:
        handshake = await session.initialize()
        listed = await session.list_tools()
        results = [await session.call_tool(**call) for call in job["calls"]]
        return {
            "revision": handshake.protocolVersion,
            "tools": [tool.name for tool in listed.tools],
            "results": [result.model_dump(mode="json") for result in results],
            "questions": [],
        }


print(json.dumps(asyncio.run(run(json.loads(sys.argv[1])))))
