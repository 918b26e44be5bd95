// Matches the name in any letter case, also with punctuation around it or a count in brackets.
function named(name) {
  const body = name.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^\\W*${body}\\W*(\\(.*\\))?\\W*$`, "i");
}
