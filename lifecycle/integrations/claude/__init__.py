"""Claude Code's hooks. Kept empty: it is imported on every action of the agent."""
