# What `fer preset` writes into params.yaml. Both presets set the same keys.
quick:
  features: {size_px: 32}
  split: {folds: 3, repeats: 2}
  model:
    depths: [3, 4, 5]
    widths: [8, 16, 32, 64, 64]
    hidden: [128, 64]
    dropout: 0.2
    epochs: 4
    learning_rate: 1.0e-3
  sfcn:
    size_px: 48
    widths: [8, 16, 32, 64, 64]
    hidden: [128, 128]
    dropout: 0.2
    vgg_start: false
    epochs: 10
    learning_rate: 1.0e-3
  dfscn: {epochs: 3, learning_rate: 5.0e-4, decay_every: 2}
  mlcnn:
    size_px: 32
    widths: [8, 16, 32]
    conv_dropout: 0.0
    hidden: 128
    epochs: 8
    learning_rate: 4.0e-3
  vggmlcnn: {size_px: 48, hidden: 128, epochs: 10}
  rakeld: {size_px: 32, components: 50}
  chain: {size_px: 32, components: 50, trees: 20}
  mlknn: {size_px: 32, components: 50}
  mlaram: {size_px: 32, components: 50}
paper:
  features: {size_px: 128}
  split: {folds: 10, repeats: 10}
  model:
    depths: [5, 10, 15]
    widths: [64, 128, 256, 512, 512]
    hidden: [1024, 500]
    dropout: 0.5
    epochs: 150
    learning_rate: 1.0e-4
  sfcn:
    size_px: 224
    widths: [64, 128, 256, 512, 512]
    hidden: [4096, 4096]
    dropout: 0.5
    vgg_start: true
    epochs: 300
    learning_rate: 1.0e-5
  dfscn: {epochs: 32, learning_rate: 1.0e-5, decay_every: 8}
  mlcnn:
    size_px: 96
    widths: [32, 64, 128]
    conv_dropout: 0.5
    hidden: 1024
    epochs: 100
    learning_rate: 1.0e-3
  vggmlcnn: {size_px: 96, hidden: 1024, epochs: 100}
  rakeld: {size_px: 96, components: 100}
  chain: {size_px: 96, components: 100, trees: 100}
  mlknn: {size_px: 96, components: 100}
  mlaram: {size_px: 96, components: 100}
