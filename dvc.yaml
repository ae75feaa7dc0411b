stages:
  plan:
    desc: Check params.yaml and list its cells. It always runs, as it also hashes the code.
    cmd: python -m boostbench stage plan
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/${profile}/plan.json: {cache: false}

  fetch:
    desc: Download, check and hash the data sets.
    cmd: python -m boostbench stage fetch
    deps:
      - datasets
      - results/${profile}/plan.json
    outs:
      - results/${profile}/data.json: {cache: false}

  run:
    desc: Train the cells that the store lacks.
    cmd: python -m boostbench stage run
    deps:
      - results/${profile}/plan.json
      - results/${profile}/data.json
    outs:
      - results/${profile}/cells: {cache: false, persist: true}

  publish:
    desc: Bring the report and MLflow up to date with the store.
    cmd: python -m boostbench stage publish
    always_changed: true
    deps:
      - results/${profile}/cells
