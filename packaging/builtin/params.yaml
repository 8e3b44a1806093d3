# How the built-in model is trained; docs/builtin.md has the commands.
fer_version: 0.3.0

generate: {}
datasets:
  ferplus:
    path: data/raw/ferplus/fer2013new.csv
    media: data/raw/ferplus/fer2013.csv
    format: ferplus
runs:
  ferplus-finetune: {dataset: ferplus, model: finetune, name: finetune, watch: ferplus, after: data/check.json}

align: {backend: facemesh, method: eyes}
frontal: {margin: 0.0}
features: {size_px: 32}
labels:
  finetune:
    drop: []
    rename: {}
    first_half: true
    frontal_only: false
    min_frames: 1
    derive_neutral: false
    derive_levels: false
split:
  folds: 3
  repeats: 2
  validation_share: 0.2
  seed: 0
  protocols: {finetune: subject}  # on FER+, its official sides
augment:
  finetune: {flip: none, angles_deg: [], brightness: [], balance: false, hold: false}
train:
  seed: 0

finetune:
  backbone: resnet18
  arguments: {layers: [1, 2, 2, 1], channels: [32, 64, 128, 192], stem_type: deep, stem_width: 16}
  pretrained: false
  size_px: 64
  colour: false
  frames: 8
  vote_power: 2.0
  prior_removal: 0.5
  person_calibration: true
  epochs: 48
  batch_size: 128
  learning_rate: 3.0e-3
  optimiser: adamw
  weight_decay: 0.05
  schedule: cosine
  warmup_epochs: 2
  clip_norm: 2.0
  average_decay: 0.998
  augmentation: 1.0
  best_by: loss
