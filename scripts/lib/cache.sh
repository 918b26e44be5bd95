# shellcheck shell=bash
# Names the folder for tools and build output. It is outside the checkout, so
# that it outlives a fresh clone and is shared between worktrees.

export GREENPROOF_TEST_CACHE=${GREENPROOF_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/greenproof-tests}
# Flows install Playwright where the product would, which must not be the user's own cache.
export GREENPROOF_CACHE=$GREENPROOF_TEST_CACHE
mkdir -p "$GREENPROOF_TEST_CACHE"
