// The keys of the review inbox. They act on the review that has the focus, and on no other.

const inbox = document.querySelector("form[data-inbox]");
const reviews = [...document.querySelectorAll<HTMLElement>("form[data-inbox] .review")];

if (inbox) document.addEventListener("keydown", onKey);

function onKey(event: KeyboardEvent): void {
  const { target, key } = event;
  if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey) return;
  const review = target.closest<HTMLElement>(".review");
  if (target instanceof HTMLTextAreaElement) {
    if (key === "Escape") review?.focus();
    return;
  }
  if (key === "j" || key === "k") {
    const next = reviews[review ? reviews.indexOf(review) + (key === "j" ? 1 : -1) : 0];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  } else if (key === "x") {
    review?.querySelector<HTMLElement>("[name=chosen]")?.click();
  } else if (key === "n") {
    review?.querySelector("textarea")?.focus();
  } else if (key === "a" || key === "r") {
    // A key that is held down would go on to decide the next page's review unread.
    if (!event.repeat) review?.querySelector<HTMLElement>(`[data-key=${key}]`)?.click();
  } else if (!(key === "Enter" && target instanceof HTMLInputElement)) {
    // Enter in a box is stopped, since it would press the form's first button, which approves.
    return;
  }
  event.preventDefault();
}
