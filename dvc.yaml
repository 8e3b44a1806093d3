# params.yaml drives every `foreach`. A stage depends on the code that shapes its output.
stages:
  check:
    cmd: python -m stages.check
    params:
      - params.yaml:
    # The report depends on data/evaluate, which must exist also while there is no run.
    outs: [data/check.json, data/evaluate/check.json]

  generate:
    foreach: ${generate}
    do:
      cmd: python -m stages.generate ${key}
      deps: [stages/generate.py, fer/demo, fer/media/writer.py, data/check.json]
      params: ["generate.${key}"]
      outs: ["data/raw/${key}"]

  # Once per dataset

  ingest:
    foreach: ${datasets}
    do:
      cmd: python -m stages.ingest ${key}
      deps:
        - stages/ingest.py
        - fer/datasets
        - fer/media
        - data/check.json
        - ${item.path}
        - ${item.media}
      params: ["datasets.${key}"]
      outs: ["data/ingest/${key}"]

  align:
    foreach: ${datasets}
    do:
      cmd: python -m stages.align ${key}
      deps:
        - stages/align.py
        - fer/datasets/manifest.py
        - fer/media
        - fer/faces
        - fer/runtime/npz.py
        - fer/runtime/shards.py
        - data/ingest/${key}
      params: [align]
      outs:
        - data/align/${key}: {persist: true}  # the stage replaces only the shards that change

  frontal:
    foreach: ${datasets}
    do:
      cmd: python -m stages.frontal ${key}
      deps: [stages/frontal.py, fer/faces, "data/align/${key}"]
      params: [frontal, align.method]
      outs: ["data/frontal/${key}.parquet"]

  features:
    foreach: ${datasets}
    do:
      cmd: python -m stages.features ${key}
      deps:
        - stages/features.py
        - fer/faces/track.py
        - fer/features/lbp.py
        - fer/features/lbp_cache.py
        - fer/features/pictures.py
        - fer/runtime/npz.py
        - fer/runtime/shards.py
        - data/align/${key}
      params: [features]
      outs:
        - data/features/${key}: {persist: true}

  # Once per dataset and recipe

  labels:
    foreach: ${sample_sets}
    do:
      cmd: python -m stages.labels ${item.dataset} ${item.recipe}
      deps:
        - stages/labels.py
        - fer/recipes/labels.py
        - fer/recipes/levels.py
        - fer/datasets/labels.py
        - fer/faces
        - data/ingest/${item.dataset}
        - data/align/${item.dataset}
        - data/frontal/${item.dataset}.parquet
      params: ["labels.${item.recipe}"]
      outs: ["data/labels/${item.dataset}/${item.recipe}"]

  split:
    foreach: ${sample_sets}
    do:
      cmd: python -m stages.split ${item.dataset} ${item.recipe}
      deps: [stages/split.py, fer/recipes/split.py, "data/labels/${item.dataset}/${item.recipe}"]
      params:
        - split.folds
        - split.repeats
        - split.validation_share
        - split.seed
        - split.protocols.${item.recipe}
      outs: ["data/split/${item.dataset}/${item.recipe}"]

  augment:
    foreach: ${sample_sets}
    do:
      cmd: python -m stages.augment ${item.dataset} ${item.recipe}
      deps:
        - stages/augment.py
        - fer/recipes/augment.py
        - data/labels/${item.dataset}/${item.recipe}
        - data/split/${item.dataset}/${item.recipe}
      params: ["augment.${item.recipe}"]
      outs: ["data/augment/${item.dataset}/${item.recipe}.parquet"]

  # Once per run

  train:
    foreach: ${runs}
    do: &train
      cmd: python -m stages.train ${key}
      deps:
        - stages/train.py
        - fer/workspace/runs.py
        - fer/faces
        - fer/features
        - fer/models
        - fer/training
        - data/ingest/${item.dataset}/dataset.json
        - data/align/${item.dataset}
        - data/${item.reads}/${item.dataset}
        - data/labels/${item.dataset}/${item.recipe}
        - data/split/${item.dataset}/${item.recipe}
        - data/augment/${item.dataset}/${item.recipe}.parquet
      params: ["runs.${key}", "${item.params}", train, align, frontal, "labels.${item.recipe}"]
      outs: ["models/${item.dataset}/${item.name}"]

  evaluate:
    foreach: ${runs}
    do: &evaluate
      cmd: python -m stages.evaluate ${key}
      deps:
        - stages/evaluate.py
        - fer/evaluation
        - fer/inference
        - data/align/${item.dataset}
        - data/labels/${item.dataset}/${item.recipe}
        - data/split/${item.dataset}/${item.recipe}
        - models/${item.dataset}/${item.name}
      outs: ["data/evaluate/${item.dataset}/${item.name}"]
      metrics:
        - reports/${item.dataset}/${item.name}/metrics.json: {cache: false}
      plots:
        - reports/${item.dataset}/${item.name}/confusion.json:
            {template: confusion, x: predicted, y: actual, title: "${key}"}
        - reports/${item.dataset}/${item.name}/curves.json:
            {x: epoch, y: validation_uar, title: "${key}"}

  # Runs that start from another run's folds, and so inherit its dependencies

  train_followup:
    foreach: ${followups}
    do:
      <<: *train
      deps:
        - stages/train.py
        - fer/models
        - data/augment/${item.dataset}/${item.recipe}.parquet
        - models/${item.dataset}/${item.parent}
      params: ["followups.${key}", "${item.params}"]

  evaluate_followup:
    foreach: ${followups}
    do:
      <<: *evaluate
      deps:
        - stages/evaluate.py
        - fer/evaluation
        - fer/inference
        - data/evaluate/${item.dataset}/${item.parent}
        - models/${item.dataset}/${item.name}

  # Runs across datasets. DVC cannot expand a list into deps, so these depend on all datasets.

  train_transfer:
    foreach: ${transfers}
    do:
      <<: *train
      deps:
        - stages/train.py
        - fer/workspace/runs.py
        - fer/faces
        - fer/features
        - fer/models
        - fer/training
        - data/ingest
        - data/align
        - data/features
        - data/labels
        - data/split
        - data/augment
      params: ["transfers.${key}", "${item.params}", train, align, frontal, "labels.${item.recipe}"]

  evaluate_transfer:
    foreach: ${transfers}
    do: *evaluate

  # Once per workspace

  report:
    cmd: python -m stages.report
    # Whatever changes a face or a label changes data/evaluate too.
    deps: [stages/report.py, fer/evaluation, fer/report, fer/studies/results.py, data/evaluate]
    params:
      - params.yaml:
    outs:
      - reports/index.html
      - reports/tables
      - reports/figures
      # reports/faces.html is no output, so it is never pushed and a clone does not miss it.
      # An uncached output makes DVC run the stage rather than restore it, which keeps it current.
      - reports/summary.txt: {cache: false}
