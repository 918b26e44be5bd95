// Matches the name in any letter case, also with symbols around it or a count in brackets.
function named(name) {
  const body = name.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  const symbols = "[^\\w\\u00d8-\\u1fff\\u3040-\\ud7ff]*";
  return new RegExp(`^${symbols}${body}(\\s*\\(.*\\))?${symbols}$`, "i");
}
