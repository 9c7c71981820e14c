# Records fixtures for a contributor who has no key. A maintainer starts it by hand, and names one commit.
# That commit's code runs with the keys below and can read them, so read all of its diff first, lock file included.
name: foldcheck record

on:
  workflow_dispatch:
    inputs:
      commit:
        description: The full hash of the commit that you have read. Its code can reach the keys.
        required: true
      settings:
        description: The variables of the failed replay's command, such as MODELS=anthropic/claude-sonnet-5-5 TRIALS=6
        required: true
      test:
        description: Only tests whose names match this pattern
      budget:
        description: The most to spend, in US dollars
        default: "5"

permissions:
  contents: read

jobs:
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      COMMIT: ${{ inputs.commit }}
    steps:
      # A branch or a pull request's number could point at other code by the time this runs.
      - name: Refuse anything but a full hash
        run: |
          if [[ ! "$COMMIT" =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Give the commit's full hash, of 40 characters."
            exit 1
          fi
      - uses: actions/checkout@v6
        with:
          ref: ${{ inputs.commit }}
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          # A cache that is saved here would be restored by the default branch's runs.
          package-manager-cache: false
      - run: npm ci
      - name: Record
        env:
          LIVE: "1"
          RECORD: "1"
          BUDGET_USD: ${{ inputs.budget }}
          SETTINGS: ${{ inputs.settings }}
          TEST: ${{ inputs.test }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        run: env -S "$SETTINGS" npx vitest run --project 'evals*' -t "${TEST:-.}"

      # A test that fails is recorded too, so that the pull request's comment can say what it lost.
      - name: Gather the recordings
        if: ${{ !cancelled() && hashFiles('fixtures/**') }}
        run: |
          mkdir -p __snapshots__ "$RUNNER_TEMP/recording"
          git add --all fixtures __snapshots__
          git diff --cached --binary > "$RUNNER_TEMP/recording/recording.patch"
          echo "Download the artifact foldcheck-recording, and on $COMMIT run: git apply --index recording.patch" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && hashFiles('fixtures/**') }}
        with:
          name: foldcheck-recording
          path: ${{ runner.temp }}/recording/
