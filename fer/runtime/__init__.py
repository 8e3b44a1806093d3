"""What every layer needs: errors, typed settings, files, caches, workers and progress."""
