"""Plays the loop through the official MCP client, and prints each outcome.

Run it in the shop, with the path of the program as its argument.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

PROGRAM = sys.argv[1]


async def play(client):
    listed = {tool.name for tool in (await client.list_tools()).tools}

    async def call(tool, fails=False, **arguments):
        assert tool in listed, tool
        result = await client.call_tool(tool, arguments)
        assert result.is_error == fails, result
        return json.loads(result.content[0].text)

    async def verdict():
        return (await call("pdlc_verify", story=story))["verdict"]

    async def gate():
        return (await call("release_gate", release=release))["decision"]

    yield (await call("pdlc_verify", fails=True, story="US-0002"))["error"]
    story = (await call("userstory_create", title="Tax", description="A buyer pays tax."))["id"]
    [case] = (await call("case_create_batch", story=story, cases=[{"title": "Tax is 20"}]))["cases"]
    release = (await call("release_create", name="1.0", stories=[story]))["id"]
    work = await call("spec_start_work", ref=story, branch="main")
    yield await verdict()

    await call("run_record", results=[{"case": case["id"], "status": "passed"}])
    yield await verdict()

    Path("tests/tax_test.sh").write_text(f"check '{case['id']} tax is 20' \"$TAX\" 20\n")
    run(PROGRAM, "verify", exits=1)
    yield await verdict()
    yield await gate()

    run("sh", "-c", "echo TAX=20 >> cart.sh")
    run(PROGRAM, "verify")
    run("git", "add", "--all")
    run("git", "commit", "--message", f"Add tax\n\n{work['trailerLine']}")
    await call("spec_finish_work")
    yield await verdict()
    yield await gate()


def run(*command, exits=0):
    assert subprocess.run(command, check=False, stdout=sys.stderr).returncode == exits, command


async def main():
    server = StdioServerParameters(command=PROGRAM, args=["mcp"], env=dict(os.environ))
    async with Client(stdio_client(server)) as client:
        print(json.dumps([outcome async for outcome in play(client)]))


asyncio.run(main())
