const inbox = document.querySelector("form[data-inbox]");
const reviews = [...document.querySelectorAll("form[data-inbox] .review")];
if (inbox)
    document.addEventListener("keydown", onKey);
function onKey(event) {
    const { target, key } = event;
    if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey)
        return;
    const review = target.closest(".review");
    if (target instanceof HTMLTextAreaElement) {
        if (key === "Escape")
            review?.focus();
        return;
    }
    if (key === "j" || key === "k") {
        const next = reviews[review ? reviews.indexOf(review) + (key === "j" ? 1 : -1) : 0];
        next?.focus({ preventScroll: true });
        next?.scrollIntoView({ block: "nearest" });
    }
    else if (key === "x") {
        review?.querySelector("[name=chosen]")?.click();
    }
    else if (key === "n") {
        review?.querySelector("textarea")?.focus();
    }
    else if (key === "a" || key === "r") {
        if (!event.repeat)
            review?.querySelector(`[data-key=${key}]`)?.click();
    }
    else if (!(key === "Enter" && target instanceof HTMLInputElement)) {
        return;
    }
    event.preventDefault();
}
export {};
