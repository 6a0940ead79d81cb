"""The project's root, config, folders, caches, file writes and child processes."""
