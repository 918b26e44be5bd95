"""The TestLink MCP server. A test counts the requests of its search."""

from bench.harness import Project
from bench.loop import time_to_tools


def start(project: Project) -> bool:
    """With settings and without a workspace. Listing the tools sends no request."""
    project.write(".env", "TESTLINK_URL=https://testlink.invalid\nTESTLINK_DEV_KEY=unused\n")
    return time_to_tools(project, "testlink", "testlink")
