"""Every call to git: history, diffs and blobs."""
