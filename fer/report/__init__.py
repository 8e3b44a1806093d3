"""What the results say, as a page, tables, figures and a few lines in the terminal."""
