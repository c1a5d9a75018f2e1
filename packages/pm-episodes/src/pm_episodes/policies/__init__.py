"""Policies that are named as `module:function`, and run in child processes."""
