#!/bin/sh
# pi 1.10.0 as an agent under test. Its reserve and tail are scaled to the window, in about their default shares.
set -eu
export PATH="$(dirname "$0")/node_modules/.bin:$PATH" PI_OFFLINE=1 PI_SKIP_VERSION_CHECK=1 PI_TELEMETRY=0

mkdir -p ~/.pi/agent
cat > ~/.pi/agent/models.json <<EOF
{ "providers": { "foldcheck": {
  "baseUrl": "$OPENAI_BASE_URL", "api": "openai-completions", "apiKey": "$OPENAI_API_KEY",
  "models": [{ "id": "$FOLDCHECK_MODEL", "contextWindow": $FOLDCHECK_WINDOW, "maxTokens": $((FOLDCHECK_WINDOW / 8)) }]
} } }
EOF
cat > ~/.pi/agent/settings.json <<EOF
{ "enableInstallTelemetry": false,
  "compaction": { "reserveTokens": $((FOLDCHECK_WINDOW / 8)), "keepRecentTokens": $((FOLDCHECK_WINDOW / 6)) } }
EOF

[ "$FOLDCHECK_TURN" = 1 ] || set -- -c
exec pi --offline --provider foldcheck --model "$FOLDCHECK_MODEL" -p "$@"
