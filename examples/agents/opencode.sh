#!/bin/sh
# opencode 1.19.5 as an agent under test.
set -eu
export PATH="$(dirname "$0")/node_modules/.bin:$PATH" OPENCODE_PURE="${OPENCODE_PURE:-1}"
for feature in AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD SHARE; do export "OPENCODE_DISABLE_$feature=1"; done
# It would fetch its plugin package from npm at every start.
export npm_config_offline=true

mkdir -p ~/.config/opencode
[ -f ~/.config/opencode/opencode.json ] || cat > ~/.config/opencode/opencode.json <<EOF
{ "model": "foldcheck/$FOLDCHECK_MODEL", "small_model": "foldcheck/$FOLDCHECK_MODEL",
  "enabled_providers": ["foldcheck"], "autoupdate": false, "share": "disabled",
  "provider": { "foldcheck": {
    "npm": "@ai-sdk/openai-compatible",
    "options": { "baseURL": "$OPENAI_BASE_URL", "apiKey": "$OPENAI_API_KEY" },
    "models": { "$FOLDCHECK_MODEL": { "limit": { "context": $FOLDCHECK_WINDOW, "output": $((FOLDCHECK_WINDOW / 8)) } } }
} } }
EOF

[ "$FOLDCHECK_TURN" = 1 ] || set -- -c
exec opencode run "$@"
