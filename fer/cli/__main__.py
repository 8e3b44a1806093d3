"""`python -m fer.cli` runs a workspace's own copy of the code."""

from fer.cli.main import main

main()
