# The papers' own figures, by dataset format and model, as fractions.
# The text that describes SFCN and DFSCN holds no result tables.
- source: Park, Kim and Chilamkurti, Sensors 21(21):6954, 2021, Table 8
  protocol: multirate_paper
  split: 10 random clip splits (65% train, 15% validation, 20% test) with people on both sides
  remark: Its test sets hold augmented copies; ours do not.
  figures:
    ckplus: {multirate: {accuracy: 0.9623}}
    mmi: {multirate: {accuracy: 0.9669}}
    gemep-fera: {multirate: {accuracy: 0.9979}}

- source: Park, Kim and Chilamkurti, Sensors 21(21):6954, 2021, Table 16
  protocol: subject
  split: the dataset's own split
  remark: It finds faces with FaceBoxes and SAN.
  figures:
    afew: {multirate: {accuracy: 0.3102}}

- source: Ekundayo and Viriri, PeerJ Computer Science, 2021, Tables 2, 4 and 5
  protocol: mlcnn_paper
  split: a random split of images (70% train, 20% validation, 10% test) with people on both sides
  remark: >-
    Its accuracy seems to be per label and from the validation side. Its BU-3DFE figures here
    are those with augmentation.
  figures:
    bu-3dfe:
      mlcnn: {label_accuracy: 0.9284, hamming_loss: 0.1124, ranking_loss: 0.2278, average_precision: 0.7216, coverage: 2.2397}
      vggmlcnn: {label_accuracy: 0.9801, hamming_loss: 0.0628, ranking_loss: 0.1561, average_precision: 0.8637, coverage: 1.3140}
      rakeld: {hamming_loss: 0.3858, ranking_loss: 0.7223, average_precision: 0.2241, coverage: 4.0453}
      chain: {hamming_loss: 0.1825, ranking_loss: 0.8948, average_precision: 0.2812, coverage: 4.7270}
      mlknn: {hamming_loss: 0.1929, ranking_loss: 0.9025, average_precision: 0.2573, coverage: 4.9623}
      mlaram: {hamming_loss: 0.3169, ranking_loss: 0.6963, average_precision: 0.3280, coverage: 2.9315}
    ckplus:
      mlcnn: {label_accuracy: 0.9324, hamming_loss: 0.1487, ranking_loss: 0.4161, average_precision: 0.5926, coverage: 2.8120}
      vggmlcnn: {label_accuracy: 0.9716, hamming_loss: 0.1393, ranking_loss: 0.3897, average_precision: 0.6002, coverage: 1.4359}
      rakeld: {hamming_loss: 0.3904, ranking_loss: 0.6637, average_precision: 0.2370, coverage: 4.4435}
      chain: {hamming_loss: 0.1489, ranking_loss: 0.6842, average_precision: 0.4234, coverage: 4.7339}
      mlknn: {hamming_loss: 0.1839, ranking_loss: 0.8345, average_precision: 0.2965, coverage: 4.7930}
      mlaram: {hamming_loss: 0.1951, ranking_loss: 0.4636, average_precision: 0.4144, coverage: 3.0748}
