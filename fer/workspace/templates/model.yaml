size_px: 48
frames: 4
width: 16
epochs: 15
batch_size: 16
learning_rate: 3.0e-3
optimiser: adamw
schedule: cosine
