"""`python -m fer.cli` is the `fer` command."""

from fer.cli.main import main

main()
