// Greenproof's reporter for node:test. It writes Node's own TAP, with the file of each test in a
// comment before it. Without that, two files' tests of one title cannot be told apart.

import { tap } from "node:test/reporters";
import { fileURLToPath } from "node:url";

/** @typedef {import("node:test/reporters").TestEvent} TestEvent */

/**
 * @param {AsyncIterable<TestEvent>} events
 * @returns {AsyncGenerator<TestEvent, void>}
 */
async function* withFiles(events) {
  for await (const event of events) {
    if ((event.type === "test:pass" || event.type === "test:fail") && event.data.file) {
      const { file, nesting } = event.data;
      const path = file.startsWith("file:") ? fileURLToPath(file) : file;
      const message = `greenproof-file: ${path}`;
      yield { type: "test:diagnostic", data: { nesting, message } };
    }
    yield event;
  }
}

/** @param {AsyncIterable<TestEvent>} events */
export default async function* report(events) {
  yield* tap(withFiles(events));
}
