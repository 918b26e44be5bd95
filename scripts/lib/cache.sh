# shellcheck shell=bash
# Names the folder for tools and build output. It is outside the checkout, so
# that it outlives a fresh clone and is shared between worktrees.

export GREENPROOF_TEST_CACHE=${GREENPROOF_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/greenproof-tests}
mkdir -p "$GREENPROOF_TEST_CACHE"
