stages:
  plan:
    desc: Check params.yaml and list its cells. It always runs, as it also hashes the code.
    cmd: boostbench stage plan
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/${profile}/plan.json: {cache: false}

  fetch:
    desc: Download, check and hash the data sets.
    cmd: boostbench stage fetch
    deps:
      - datasets
      - results/${profile}/plan.json
    outs:
      - results/${profile}/data.json: {cache: false}
      - results/${profile}/data-hashes.json: {cache: false}  # for git

  run:
    desc: Train the cells that the store lacks.
    cmd: boostbench stage run
    deps:
      - results/${profile}/plan.json
      - results/${profile}/data.json
    outs:
      - results/${profile}/cells: {cache: false, persist: true}  # so DVC never replaces it

  publish:
    desc: Bring the report and MLflow up to date with the store.
    cmd: boostbench stage publish
    always_changed: true
    deps:
      - results/${profile}/cells
    outs:
      - results/test_error_pct.json
      - results/curves.csv
      - results/${profile}/shared: {persist: true}  # the copy that `dvc push` carries

metrics:
  - results/test_error_pct.json

plots:
  - results/curves.csv: {x: round, y: test_error_pct, title: Mean test error, template: .dvc/curves.json}
