# Replays the fixtures on the pull request and on its base, and comments with the difference. It needs no key.
name: foldcheck

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: foldcheck-${{ github.ref }}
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
      - run: npx vitest run --project 'evals*'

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
          # Set this variable of the repository to 1 to fail a pull request whose answer is "not yet known".
          STRICT: ${{ vars.STRICT }}
        shell: bash
        run: npx --no -- foldcheck compare "$BASE_REPORT" reports/report.json --max-cost-rise 0.2 | tee reports/comment.md "$GITHUB_STEP_SUMMARY"

      # A fork's token cannot comment. Its comparison is in the run's summary.
      - name: Comment
        if: ${{ !cancelled() && steps.base.outputs.report && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          [ -s reports/comment.md ] || exit 0
          # Every workflow comments as the same user, so a marker tells foldcheck's comment from the others.
          { echo '<!-- foldcheck -->'; cat reports/comment.md; } > reports/marked.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- foldcheck -->"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --method PATCH "$issues/comments/$id" --field body=@reports/marked.md --silent
          else
            gh api "$issues/$NUMBER/comments" --field body=@reports/marked.md --silent
          fi

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: foldcheck-report
          path: reports/
