"""A project folder: its params.yaml, and the commands that edit and run it."""
