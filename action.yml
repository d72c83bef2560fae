name: warpwatch shard
description: Check the GPUs, run one shard of the tests, and upload its reports for warpwatch.

inputs:
  run:
    description: One command, such as `pytest tests`. Bash splits it into words.
    required: true
  shard:
    description: Which part of the tests to run, as I/N.
    default: 1/1
  gpus:
    description: Fail as a machine fault if fewer GPUs are visible.
    default: "0"
  durations:
    description: A file from `warpwatch shard durations`, to balance the shards.
    default: ""
  name:
    description: Names the artifact. By default, the job's id and its matrix values.
    default: ""
  options:
    description: More options of `warpwatch shard run`, such as `--timeout 300`.
    default: ""
  python:
    description: Python 3.9 or later, for the runner itself.
    default: python3
  working-directory:
    description: Where to run the command.
    default: .

outputs:
  artifact:
    description: The name of the uploaded artifact.
    value: ${{ steps.shard.outputs.artifact }}

runs:
  using: composite
  steps:
    - id: shard
      name: Run the shard
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        WARPWATCH_RUN: ${{ inputs.run }}
        WARPWATCH_PART: ${{ inputs.shard }}
        WARPWATCH_GPUS: ${{ inputs.gpus }}
        WARPWATCH_DURATIONS: ${{ inputs.durations }}
        WARPWATCH_NAME: ${{ inputs.name }}
        WARPWATCH_OPTIONS: ${{ inputs.options }}
        WARPWATCH_PYTHON: ${{ inputs.python }}
        WARPWATCH_MATRIX: ${{ toJSON(matrix) }}
      run: |
        declare -a words
        eval "words=($WARPWATCH_OPTIONS -- $WARPWATCH_RUN)"
        exec "$WARPWATCH_PYTHON" -I "$GITHUB_ACTION_PATH/app/runner" run \
          --shard="$WARPWATCH_PART" --gpus="$WARPWATCH_GPUS" --name="$WARPWATCH_NAME" \
          --durations="$WARPWATCH_DURATIONS" --output="$RUNNER_TEMP/warpwatch-results" \
          "${words[@]}"
    - name: Upload the reports
      if: always() && steps.shard.outputs.artifact != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.shard.outputs.artifact }}
        path: ${{ runner.temp }}/warpwatch-results
