"""What can be done with a suite. Each is an SDK function, a command and an MCP tool."""
