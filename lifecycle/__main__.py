from lifecycle.cli.main import program

raise SystemExit(program())
