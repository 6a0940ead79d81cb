"""What in an ADR folder contradicts itself or is untidy, and mending it."""
