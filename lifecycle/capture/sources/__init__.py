"""Decisions in other tools' files: GuardKit, spec-kit and labelled Markdown."""
