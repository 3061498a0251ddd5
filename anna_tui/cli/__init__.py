"""The commands, and the processes that anna starts for itself.

`anna --help` imports every module with a command in it. So whatever is slow to import (Textual, aiohttp, MCP,
the importer) is imported inside the function that needs it.
"""
