# The whole truth about what `dvc repro` builds. docs/params.md explains every key.
fer_version: 0.3.0

# What to build. `fer add` and `fer remove` edit these three sections.
generate:
  demo: {people: 18, seed: 0}
datasets:
  demo:
    path: data/raw/demo/labels.csv
    media: data/raw/demo
    format: table
    synthetic: true
runs:
  demo-hybrid: {dataset: demo, model: hybrid, name: hybrid, watch: demo, after: data/check.json}
  demo-multirate: {dataset: demo, model: multirate, name: multirate, watch: demo, after: data/check.json}
  demo-sfcn: {dataset: demo, model: sfcn, name: sfcn, watch: demo, after: data/check.json}
  demo-mlcnn: {dataset: demo, model: mlcnn, name: mlcnn, watch: demo, after: data/check.json}

align:
  backend: facemesh  # or fan
  method: eyes  # or nose, the multi-rate paper's
frontal:
  margin: 0.0
features:
  size_px: 32  # the multi-rate network's input

# A recipe is one name under labels, split.protocols and augment.
labels:
  default:
    drop: []
    rename: {}
    first_half: false
    frontal_only: false
    min_frames: 1
    derive_neutral: false
    derive_levels: false
  finetune:
    drop: []
    rename: {}
    first_half: true
    frontal_only: false
    min_frames: 1
    derive_neutral: false
    derive_levels: false
  hybrid:
    drop: []
    rename: {}
    first_half: false
    frontal_only: false
    min_frames: 1
    derive_neutral: true
    derive_levels: false
  multirate:
    drop: [contempt]
    rename: {relief: neutral}
    first_half: true
    frontal_only: true
    min_frames: 9  # counted at 25 frames/s
    derive_neutral: true
    derive_levels: false
  multirate_paper:
    drop: [contempt]
    rename: {relief: neutral}
    first_half: true
    frontal_only: true
    min_frames: 9
    derive_neutral: true
    derive_levels: false
  multirate_afew:
    drop: []
    rename: {}
    first_half: false
    frontal_only: true
    min_frames: 9
    derive_neutral: false
    derive_levels: false
  sfcn:
    drop: []
    rename: {}
    first_half: true
    frontal_only: false
    min_frames: 1
    derive_neutral: false
    derive_levels: false
  mlcnn:
    drop: [contempt]
    rename: {}
    first_half: true
    frontal_only: false
    min_frames: 1
    derive_neutral: false
    derive_levels: true
  mlcnn_bu3dfe:
    drop: [neutral]
    rename: {}
    first_half: false
    frontal_only: false
    min_frames: 1
    derive_neutral: false
    derive_levels: false
split:
  folds: 3
  repeats: 2  # of the papers' random splits
  validation_share: 0.2
  seed: 0
  protocols:  # subject, leave_one_out, random_clips, multirate_paper or mlcnn_paper
    default: subject
    finetune: subject
    hybrid: subject
    multirate: subject
    multirate_paper: subject
    multirate_afew: subject
    sfcn: subject
    mlcnn: subject
    mlcnn_bu3dfe: subject
augment:
  default: {flip: original, angles_deg: [], brightness: [], balance: false, hold: true}
  finetune: {flip: none, angles_deg: [], brightness: [], balance: false, hold: false}
  hybrid: {flip: none, angles_deg: [], brightness: [], balance: false, hold: true}
  multirate: {flip: all, angles_deg: [-7.5, -5, -2.5, 2.5, 5, 7.5], brightness: [], balance: false, hold: true}
  multirate_paper: {flip: all, angles_deg: [-7.5, -5, -2.5, 2.5, 5, 7.5], brightness: [], balance: false, hold: false}
  multirate_afew: {flip: original, angles_deg: [-2.5, 2.5], brightness: [], balance: false, hold: false}
  sfcn: {flip: none, angles_deg: [-15, -10, -5, 5, 10, 15, 180], brightness: [5, 15], balance: false, hold: false}
  mlcnn: {flip: original, angles_deg: [-5, 5], brightness: [], balance: true, hold: false}
  mlcnn_bu3dfe: {flip: original, angles_deg: [-5, 5], brightness: [], balance: true, hold: false}

train:
  seed: 0

finetune:
  backbone: resnet18.a1_in1k  # any of timm's
  arguments: {}  # for its constructor
  pretrained: true
  size_px: 112
  colour: true
  frames: 4
  vote_power: 2.0
  prior_removal: 0.5
  person_calibration: true
  epochs: 20
  batch_size: 32
  learning_rate: 1.0e-3
  optimiser: adamw
  weight_decay: 0.05
  schedule: cosine
  warmup_epochs: 1
  layer_decay: 0.85
  clip_norm: 2.0
  average_decay: 0.999
  augmentation: 1.0
  teacher_weight: 0.5
  best_by: loss
hybrid:  # the accurate setting
  backbone:  # or null, for the landmarks alone
    name: builtin  # or any of timm's, with its `layer` and `size_px`
    frames: 8
  person_calibration: true  # a second head, whose scores are reported apart
hybrid_fast:
  backbone: null
  person_calibration: true
model:  # the multi-rate network
  depths: [3, 4, 5]
  frames: null  # per depth; null is 3, 5, 7, ...
  widths: [8, 16, 32, 64, 64]
  hidden: [128, 64]
  dropout: 0.2
  lbp: true
  zscore: true
  minimum_overlap: true
  attention: true
  epochs: 4
  batch_size: 32
  learning_rate: 1.0e-3
sfcn:
  size_px: 48
  widths: [8, 16, 32, 64, 64]
  hidden: [128, 128]
  dropout: 0.2
  vgg_start: false
  epochs: 10
  batch_size: 16
  learning_rate: 1.0e-3
dfscn:  # laid over its parent's section
  segments: 4
  fusion_weight: 0.5
  epochs: 3
  learning_rate: 5.0e-4
  decay_every: 2
mlcnn:
  size_px: 32
  frames: 3
  widths: [8, 16, 32]
  conv_dropout: 0.0
  hidden: 128
  dropout: 0.25
  island_weight: 0.01
  spread_weight: 10.0
  centre_rate: 1.0
  epochs: 8
  batch_size: 32
  learning_rate: 4.0e-3
vggmlcnn:
  size_px: 48
  frames: 3
  vgg_start: true
  hidden: 128
  dropout: 0.25
  island_weight: 0.01
  spread_weight: 10.0
  centre_rate: 1.0
  epochs: 10
  batch_size: 32
  learning_rate: 1.0e-3
rakeld: {size_px: 32, frames: 3, components: 50, set_size: 3}
chain: {size_px: 32, frames: 3, components: 50, trees: 20}
mlknn: {size_px: 32, frames: 3, components: 50, neighbours: 10, smoothing: 1.0}
mlaram: {size_px: 32, frames: 3, components: 50, vigilance: 0.9, threshold: 0.02}
