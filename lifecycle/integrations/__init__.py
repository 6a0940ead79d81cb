"""Adapters for GuardKit, Claude Code, spec-kit and MCP."""
