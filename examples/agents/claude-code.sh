#!/bin/sh
# Claude Code 2.1.358 as an agent under test. Run it in a network namespace that has only loopback.
set -eu
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1

if [ "$FOLDCHECK_WINDOW" -lt 100000 ]; then
  echo "Claude Code ignores a window under 100,000 tokens. Pass --window 100000." >&2
  exit 2
fi
# Its requests depend on the model, so it is given one that it knows.
case "$FOLDCHECK_MODEL" in claude-*) model=$FOLDCHECK_MODEL ;; *) model=claude-sonnet-5-5 ;; esac

# It sizes its output budget for the model's real window, so the budget is lowered along with the window.
mkdir -p ~/.claude
[ -f ~/.claude/settings.json ] || cat > ~/.claude/settings.json <<EOF
{ "autoCompactWindow": $FOLDCHECK_WINDOW, "env": { "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "20000" } }
EOF

[ "$FOLDCHECK_TURN" = 1 ] || set -- --continue
# The full path keeps a copy that is installed elsewhere, with its own login, from being run.
exec "$(dirname "$0")/node_modules/.bin/claude" -p --model "$model" "$@" --allowedTools Bash Read
