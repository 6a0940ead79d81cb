"""Finds decisions in a conversation with a coding agent: plans, prompts, answers and remarks."""
