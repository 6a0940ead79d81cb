"""What the code holds: files, imports, manifests and citations of records."""
