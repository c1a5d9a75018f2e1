"""The SDK, in a module named after each command. `plugin.py` lists them."""
