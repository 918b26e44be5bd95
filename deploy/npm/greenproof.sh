#!/usr/bin/env sh
# The command of the npm package. It becomes the binary of this platform's package, so signals,
# streams and the exit code are the binary's own, and a hook does not wait for Node to start.
set -eu

case $(uname -sm) in
  'Linux x86_64') platforms=linux-x64 ;;
  'Linux aarch64' | 'Linux arm64') platforms=linux-arm64 ;;
  # npm picks by Node's architecture, which under Rosetta need not be this shell's.
  'Darwin arm64') platforms='darwin-arm64 darwin-x64' ;;
  'Darwin x86_64') platforms='darwin-x64 darwin-arm64' ;;
  # Git for Windows' sh, which adds the `.exe` itself.
  MINGW*x86_64 | MSYS*x86_64) platforms=win32-x64 ;;
  *)
    echo "greenproof has no binary for $(uname -sm). It runs on Linux, macOS and Windows." >&2
    exit 2
    ;;
esac

# Looks where Node would: in the node_modules of each folder above this file.
folder=$(readlink -f -- "$0")
while [ -n "$folder" ]; do
  folder=${folder%/*}
  for platform in $platforms; do
    binary=$folder/node_modules/greenproof-$platform/bin/greenproof
    if [ -x "$binary" ]; then
      exec "$binary" "$@"
    fi
  done
done

echo "The package greenproof-${platforms%% *}, which holds the binary, is not installed." >&2
echo "Install greenproof again with optional dependencies. On Linux it needs glibc." >&2
exit 2
