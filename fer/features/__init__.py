"""From aligned crops to what a network sees."""
