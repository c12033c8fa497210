"""Import this module to trace the application's model calls and agents. It may stand anywhere among the imports."""

from ._calls import aiohttp_hook, httpx_hook, requests_hook
from ._frameworks import langgraph, mcp, openai_agents, pydantic_ai
from ._patching import when_imported
from ._settings import is_disabled
from ._tracing import bridge, thread_pool

__all__: list[str] = []

_HOOKS = {
    "opentelemetry.sdk.trace": bridge.install,
    "concurrent.futures.thread": thread_pool.install,
    "httpx": httpx_hook.install,
    "httpx2": httpx_hook.install,
    "requests.adapters": requests_hook.install,
    "aiohttp.client": aiohttp_hook.install,
    "agents": openai_agents.install,
    "langchain_core.tools.base": langgraph.install_tools,
    "langgraph.pregel": langgraph.install_graphs,
    "pydantic_ai": pydantic_ai.install,
    "mcp.client.session": mcp.install,
}

if not is_disabled():
    for _module, _install in _HOOKS.items():
        when_imported(_module, _install)
