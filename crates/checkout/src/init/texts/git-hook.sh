greenproof=$(command -v greenproof || git config greenproof.program || true)
if [ -x "$greenproof" ]; then
  "$greenproof" hook HOOK "$@" || [ $? -ne 1 ] || exit 1
else
  echo "greenproof is not installed, so its HOOK hook did nothing." >&2
fi
