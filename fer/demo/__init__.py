"""The synthetic demo dataset: drawn people who move from neutral to each expression."""
