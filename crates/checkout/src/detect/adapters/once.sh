# shellcheck shell=sh
# Runs a build that several suites need, unless one of them has just done so on this tree.
# The mark is an empty folder: git does not list it, and it goes when the checkout is next prepared.
mark=$GREENPROOF_CHECKOUT/.greenproof-built-$(printf %s "$1" | cksum | cut -d ' ' -f 1)
test -d "$mark" || { sh -c "$1" && mkdir "$mark"; }
