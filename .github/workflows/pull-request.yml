# Replays the fixtures on the pull request and on its base, and comments with the difference. It needs no key.
name: Pull request

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: pull-request-${{ github.ref }}
  cancel-in-progress: true

jobs:
  evals:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: npx vitest run

      - name: Replay the base
        id: base
        if: ${{ !cancelled() }}
        run: |
          # The checkout is a merge commit, whose first parent is the base.
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          # A base that is red still has a report. One from before foldcheck has none, and is not compared.
          (npm ci && env -u GITHUB_STEP_SUMMARY npx vitest run --project 'evals*') || true
          if [ -f reports/report.json ]; then echo "report=$PWD/reports/report.json" >> "$GITHUB_OUTPUT"; fi

      - name: Compare
        if: ${{ !cancelled() && steps.base.outputs.report }}
        env:
          BASE_REPORT: ${{ steps.base.outputs.report }}
        shell: bash
        run: npx --no -- foldcheck compare "$BASE_REPORT" reports/report.json --max-cost-rise 0.2 | tee reports/comment.md "$GITHUB_STEP_SUMMARY"

      # A fork's token cannot comment. Its comparison is in the run's summary.
      - name: Comment
        if: ${{ !cancelled() && steps.base.outputs.report && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          if [ -s reports/comment.md ]; then
            gh pr comment "$NUMBER" --body-file reports/comment.md --edit-last --create-if-none
          fi

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: foldcheck-report
          path: reports/
