/** JSON that Rust can read: a page's text may hold half a surrogate pair, which UTF-8 cannot. */
export function json(value: unknown): string {
  return JSON.stringify(value, (_key, part) =>
    typeof part === "string" ? Buffer.from(part).toString() : part,
  );
}
