"""Videos, frame folders and stills, read as upright RGB frames and written as H.264."""
