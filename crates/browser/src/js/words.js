// Matches the text in any letter case, but not within a longer word or number.
function words(text) {
  const parts = text.trim().split(/\s+/);
  const body = parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("\\s+");
  const start = /^\d/.test(body) ? "(?<!\\d[.,])\\b" : /^\w/.test(body) ? "\\b" : "";
  const end = /\d$/.test(body) ? "\\b(?![.,]\\d)" : /\w$/.test(body) ? "\\b" : "";
  return new RegExp(start + body + end, "i");
}
