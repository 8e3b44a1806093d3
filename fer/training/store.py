"""Keeping the workspace's MLflow store working after a move or a copy."""

import sqlite3
from contextlib import closing
from pathlib import Path

# MLflow writes down where artifacts lie as absolute addresses, and has no call to change them.
_ADDRESSES = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["source", "storage_location"],
}


def anchor_artifacts(root: Path) -> None:
    """Points `root/mlflow.db` at `root/mlruns`, wherever that lay before."""
    if not (root / "mlflow.db").exists():
        return
    new = f"{(root / 'mlruns').as_uri()}/"
    with closing(sqlite3.connect(root / "mlflow.db", timeout=60)) as store, store:
        known = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        places = [place for (place,) in store.execute(known, ["file:%/mlruns/%"])]
        for old in {f"{place.rpartition('/mlruns/')[0]}/mlruns/" for place in places} - {new}:
            for table, columns in _ADDRESSES.items():
                for column in columns:
                    store.execute(
                        f"UPDATE {table} SET {column} = ? || substr({column}, ?) "
                        f"WHERE instr({column}, ?) = 1",
                        [new, len(old) + 1, old],
                    )
