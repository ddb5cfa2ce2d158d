"""Carries out a job (see job.ts) with version 2 of the official Python client."""

import asyncio
import json
import sys
from typing import Any

from mcp import Client, StdioServerParameters, types


async def run(job: dict[str, Any]) -> dict[str, Any]:
    questions: list[str] = []

    async def answer(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        action = job["answers"][len(questions)]
        questions.append(params.message)
        return types.ElicitResult(action=action, content={} if action == "accept" else None)

    target = job["target"]
    server = target.get("url") or StdioServerParameters(
        command=target["command"], env=target["env"]
    )
    mode = "auto" if job["modern"] else "legacy"
    async with Client(server, mode=mode, elicitation_callback=answer) as client:
        listed = await client.list_tools()
        results = [await client.call_tool(**call) for call in job["calls"]]
        return {
            "revision": client.protocol_version,
            "tools": [tool.name for tool in listed.tools],
            "results": [result.model_dump(mode="json", by_alias=True) for result in results],
            "questions": questions,
        }


print(json.dumps(asyncio.run(run(json.loads(sys.argv[1])))))
