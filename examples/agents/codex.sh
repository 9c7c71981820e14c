#!/bin/sh
# Codex 0.177.3 as an agent under test.
set -eu
export PATH="$(dirname "$0")/node_modules/.bin:$PATH"

mkdir -p ~/.codex
[ -f ~/.codex/config.toml ] || cat > ~/.codex/config.toml <<EOF
model = "$FOLDCHECK_MODEL"
model_provider = "foldcheck"
model_context_window = $FOLDCHECK_WINDOW
approval_policy = "never"
sandbox_mode = "${SANDBOX:-read-only}"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }

[model_providers.foldcheck]
name = "foldcheck"
base_url = "$OPENAI_BASE_URL"
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[features]
plugins = false
apps = false
remote_models = false
api_key_model_discovery = false
model_catalog_lookup = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
EOF

[ "$FOLDCHECK_TURN" = 1 ] || set -- resume --last
exec codex exec --skip-git-repo-check "$@" -
