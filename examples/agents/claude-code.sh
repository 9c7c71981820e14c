#!/bin/sh
# Claude Code 2.1.358 as an agent under test. Run it in a network namespace that has only loopback.
set -eu
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1

[ "$FOLDCHECK_TURN" = 1 ] || set -- --continue
# The full path keeps a copy that is installed elsewhere, with its own login, from being run.
exec "$(dirname "$0")/node_modules/.bin/claude" -p --model "$FOLDCHECK_MODEL" "$@" --allowedTools Bash Read
