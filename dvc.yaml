# params.yaml drives every `foreach`. Each stage also depends on a file under data/check, which
# changes with the code and the library versions that shape that stage's output.
stages:
  check:
    cmd: python -m stages.check
    always_changed: true # DVC cannot see into the installed libraries
    deps: [plugins]
    params:
      - params.yaml:
    # The report depends on data/evaluate, which must exist also while there is no run.
    outs: [data/check, data/check.json, data/evaluate/check.json]

  generate:
    foreach: ${generate}
    do:
      cmd: python -m stages.generate ${key}
      deps: [stages/generate.py, "data/check/generate/${key}.json"]
      params: ["generate.${key}"]
      outs:
        - data/raw/${key}: {persist: true, cache: false} # DVC never deletes under data/raw

  # Once per dataset

  ingest:
    foreach: ${datasets}
    do:
      cmd: python -m stages.ingest ${key}
      deps: [stages/ingest.py, "data/check/ingest/${key}.json", "${item.path}", "${item.media}"]
      params: ["datasets.${key}"]
      outs:
        - data/ingest/${key}: {persist: true} # or missing raw data would cost it

  align:
    foreach: ${datasets}
    do:
      cmd: python -m stages.align ${key}
      deps: [stages/align.py, "data/check/align/${key}.json", "data/ingest/${key}"]
      params: [align]
      outs:
        - data/align/${key}: {persist: true} # the stage replaces only the shards that change

  frontal:
    foreach: ${datasets}
    do:
      cmd: python -m stages.frontal ${key}
      deps: [stages/frontal.py, "data/check/frontal/${key}.json", "data/align/${key}"]
      params: [frontal, align.method]
      outs: ["data/frontal/${key}.parquet"]

  features:
    foreach: ${datasets}
    do:
      cmd: python -m stages.features ${key}
      deps: [stages/features.py, "data/check/features/${key}.json", "data/align/${key}"]
      params: [features]
      outs:
        - data/features/${key}: {persist: true}

  # Once per dataset, for each recipe that its runs use

  labels:
    foreach: ${datasets}
    do:
      cmd: python -m stages.labels ${key}
      deps:
        - stages/labels.py
        - data/check/labels/${key}.json
        - data/ingest/${key}
        - data/align/${key}
        - data/frontal/${key}.parquet
      params: [labels]
      outs: ["data/labels/${key}"]

  split:
    foreach: ${datasets}
    do:
      cmd: python -m stages.split ${key}
      deps: [stages/split.py, "data/check/split/${key}.json", "data/labels/${key}"]
      params: [split]
      outs: ["data/split/${key}"]

  augment:
    foreach: ${datasets}
    do:
      cmd: python -m stages.augment ${key}
      deps:
        - stages/augment.py
        - data/check/augment/${key}.json
        - data/labels/${key}
        - data/split/${key}
      params: [augment]
      outs: ["data/augment/${key}"]

  # Once per run. `fingerprint` is quick, and lets through only the changes that reach the run.

  fingerprint:
    foreach: ${runs}
    do:
      cmd: python -m stages.fingerprint ${key}
      deps:
        - stages/fingerprint.py
        - data/check/fingerprint/${key}.json
        - data/ingest/${item.watch}
        - data/align/${item.watch}
        - data/features/${item.watch}
        - data/labels/${item.watch}
        - data/split/${item.watch}
        - data/augment/${item.watch}
        - ${item.after}
      params: ["runs.${key}", datasets, align, frontal, features, labels, train]
      outs: ["data/fingerprint/${key}"]

  train:
    foreach: ${runs}
    do:
      cmd: python -m stages.train ${key}
      deps: [stages/train.py, "data/fingerprint/${key}/train.json"]
      outs: ["models/${item.dataset}/${item.name}"]

  evaluate:
    foreach: ${runs}
    do:
      cmd: python -m stages.evaluate ${key}
      deps:
        - stages/evaluate.py
        - data/check/evaluate/${key}.json
        - data/fingerprint/${key}/evaluate.json
        - models/${item.dataset}/${item.name}
      outs: ["data/evaluate/${item.dataset}/${item.name}"]
      metrics:
        - reports/${item.dataset}/${item.name}/metrics.json: {cache: false}
      plots:
        - reports/${item.dataset}/${item.name}/confusion.json:
            {template: confusion, x: predicted, y: actual, title: "${key}"}
        - reports/${item.dataset}/${item.name}/curves.json:
            {x: epoch, y: validation_uar, title: "${key}"}

  # Once per workspace

  report:
    cmd: python -m stages.report
    # Whatever changes a face or a label changes data/evaluate too.
    deps: [stages/report.py, data/check/report/all.json, data/evaluate]
    params:
      - params.yaml:
    outs:
      - reports/index.html
      - reports/tables
      - reports/figures
      # reports/faces.html is no output, so it is never pushed and a clone does not miss it.
      # An uncached output makes DVC run the stage rather than restore it, which keeps it current.
      - reports/summary.txt: {cache: false}
