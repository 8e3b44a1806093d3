"""A method's rules for turning aligned clips into samples, folds and an augmentation plan."""
