document.addEventListener("click", ({ target }) => {
    const button = target instanceof Element ? target.closest("button") : null;
    if (!button)
        return;
    const { copy, add, to, remove, print } = button.dataset;
    if (copy !== undefined)
        void copyText(button, copy);
    if (add && to)
        addRow(add, to);
    if (remove !== undefined)
        removeRow(button);
    if (print !== undefined)
        window.print();
    if (!("commandForElement" in HTMLButtonElement.prototype))
        commandDialog(button);
});
for (const dialog of document.querySelectorAll("dialog[open]")) {
    dialog.close();
    dialog.showModal();
}
async function copyText(button, text) {
    try {
        await navigator.clipboard.writeText(text);
        button.textContent = "Copied";
    }
    catch {
        const shown = button.previousElementSibling;
        if (shown)
            getSelection()?.selectAllChildren(shown);
        button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => button.replaceChildren("Copy"), 2000);
}
function addRow(templateId, listId) {
    const template = document.getElementById(templateId);
    const list = document.getElementById(listId);
    if (!(template instanceof HTMLTemplateElement) || !list)
        return;
    list.append(template.content.cloneNode(true));
    list.lastElementChild?.querySelector("textarea")?.focus();
}
function removeRow(button) {
    button.closest("fieldset")?.querySelector("[data-add]")?.focus();
    button.closest("li")?.remove();
}
function commandDialog(button) {
    const dialog = document.getElementById(button.getAttribute("commandfor") ?? "");
    if (!(dialog instanceof HTMLDialogElement))
        return;
    if (button.getAttribute("command") === "close")
        dialog.close();
    else
        dialog.showModal();
}
export {};
