"""Hooks, in the shape of Claude Code's. Kept empty: it is imported on every action of the agent."""
