#!/bin/sh
# deepagents 1.16.2 as an agent under test. It is a library, so deepagents.mjs is the agent.
set -eu
export LANGSMITH_TRACING=false
exec node "$(dirname "$0")/deepagents.mjs"
