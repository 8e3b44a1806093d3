"""Questions asked of a whole workspace: its results, its leakage and its ablations."""
