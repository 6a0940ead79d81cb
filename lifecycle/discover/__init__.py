"""The decisions that a repository has already made, and the records that it left behind."""
