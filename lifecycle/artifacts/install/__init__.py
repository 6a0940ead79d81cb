"""Setting a repository up to keep its artifacts fresh: workflows and a commit hook."""
