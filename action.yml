# The work is in scripts/action, which the tests can run. docs/ci.md describes the inputs.
name: cusim
description: Builds a CUDA project and runs its tests with no GPU, looking for races and other faults

inputs:
  build:
    description: Shell commands that build the project, with cusim as its CUDA toolkit
    default: cmake -B build && cmake --build build --parallel "$(nproc)"
  test:
    description: Shell commands that run its tests
    default: ctest --test-dir build --output-on-failure --no-tests=error
  options:
    description: Options of cusim-run, quoted as in a shell
    default: --check --timeout 600
  working-directory:
    description: Where the commands run
    default: .
  package:
    description: A wheel for pip to install; by default one is built from the action's own source
    default: ""
  upload-sarif:
    description: Whether to send the findings to code scanning, which needs security-events write
    default: "false"

outputs:
  sarif:
    description: The path of the SARIF report
    value: ${{ steps.test.outputs.sarif }}
  junit:
    description: The path of the JUnit report
    value: ${{ steps.test.outputs.junit }}

runs:
  using: composite
  steps:
    - id: key
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" key'
    - id: wheel
      if: inputs.package == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/cusim/wheel
        key: cusim-wheel-${{ steps.key.outputs.key }}
    - name: Install cusim
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
      env:
        INPUT_PACKAGE: ${{ inputs.package }}
    # Now, since a finding fails the job, and nothing is saved at the end of a failed one.
    - if: inputs.package == '' && steps.wheel.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/cusim/wheel
        key: cusim-wheel-${{ steps.key.outputs.key }}
    - uses: actions/cache@v4
      with:
        path: ~/.cache/cusim
        key: cusim-code-${{ steps.key.outputs.key }}-${{ github.job }}-${{ github.sha }}
        restore-keys: cusim-code-${{ steps.key.outputs.key }}-${{ github.job }}-
    - name: Build
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" build'
      env:
        INPUT_COMMANDS: ${{ inputs.build }}
        INPUT_OPTIONS: ${{ inputs.options }}
    - id: test
      name: Test
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" test'
      env:
        INPUT_COMMANDS: ${{ inputs.test }}
        INPUT_OPTIONS: ${{ inputs.options }}
    - if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.test.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.test.outputs.sarif }}
