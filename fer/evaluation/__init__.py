"""Out-of-fold predictions and the figures that follow from them."""
