"""The built-in stages. They register by entry point, as anyone else's would."""
