const dialogs = [];

function answerNextDialog(page, accept) {
  dialogs.length = 0;
  page.once("dialog", (dialog) => {
    dialogs.push(dialog.message());
    return accept ? dialog.accept() : dialog.dismiss();
  });
}
