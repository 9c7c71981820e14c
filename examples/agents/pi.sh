#!/bin/sh
# pi 1.10.0 as an agent under test. Its default reserve and tail are for a window of 200,000, so they are scaled.
set -eu
export PATH="$(dirname "$0")/node_modules/.bin:$PATH" PI_OFFLINE=1 PI_SKIP_VERSION_CHECK=1 PI_TELEMETRY=0

# pi keeps 4,096 tokens of the window out of any output budget, so a smaller reserve leaves no room for a summary.
reserve=$((4096 + FOLDCHECK_WINDOW / 8))

mkdir -p ~/.pi/agent
[ -f ~/.pi/agent/models.json ] || cat > ~/.pi/agent/models.json <<EOF
{ "providers": { "foldcheck": {
  "baseUrl": "$OPENAI_BASE_URL", "api": "openai-completions", "apiKey": "$OPENAI_API_KEY",
  "models": [{ "id": "$FOLDCHECK_MODEL", "contextWindow": $FOLDCHECK_WINDOW, "maxTokens": $((FOLDCHECK_WINDOW / 8)) }]
} } }
EOF
[ -f ~/.pi/agent/settings.json ] || cat > ~/.pi/agent/settings.json <<EOF
{ "enableInstallTelemetry": false, "httpIdleTimeoutMs": 0,
  "compaction": { "reserveTokens": $reserve, "keepRecentTokens": $((FOLDCHECK_WINDOW / 10)) } }
EOF

[ "$FOLDCHECK_TURN" = 1 ] || set -- -c
exec pi --offline --provider "${PI_PROVIDER:-foldcheck}" --model "$FOLDCHECK_MODEL" -p "$@"
