// Buttons that act within the page. Each says what it does in an attribute.

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (!button) return;
  const { copy, add, to, remove, print } = button.dataset;
  if (copy !== undefined) void copyText(button, copy);
  if (add && to) addRow(add, to);
  if (remove !== undefined) removeRow(button);
  if (print !== undefined) window.print();
  if (!("commandForElement" in HTMLButtonElement.prototype)) commandDialog(button);
});

// A refused form's dialog arrives open, but only a script can put it over the page.
for (const dialog of document.querySelectorAll<HTMLDialogElement>("dialog[open]")) {
  dialog.close();
  dialog.showModal();
}

async function copyText(button: HTMLButtonElement, text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    const shown = button.previousElementSibling;
    if (shown) getSelection()?.selectAllChildren(shown);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => button.replaceChildren("Copy"), 2000);
}

function addRow(templateId: string, listId: string): void {
  const template = document.getElementById(templateId);
  const list = document.getElementById(listId);
  if (!(template instanceof HTMLTemplateElement) || !list) return;
  list.append(template.content.cloneNode(true));
  list.lastElementChild?.querySelector("textarea")?.focus();
}

function removeRow(button: HTMLButtonElement): void {
  button.closest("fieldset")?.querySelector<HTMLElement>("[data-add]")?.focus();
  button.closest("li")?.remove();
}

/** For browsers that do not know `commandfor`. */
function commandDialog(button: HTMLButtonElement): void {
  const dialog = document.getElementById(button.getAttribute("commandfor") ?? "");
  if (!(dialog instanceof HTMLDialogElement)) return;
  if (button.getAttribute("command") === "close") dialog.close();
  else dialog.showModal();
}
