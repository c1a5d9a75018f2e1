"""Getting the Pack to an agent: its client's settings, the hook and the MCP tools."""
