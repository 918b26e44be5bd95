// Greenproof's root hooks for mocha 8 and later. They split a run into shards, and list the tests
// that passed only on a retry, which no report of mocha's shows.

const { createHash } = require("node:crypto");
const { appendFileSync } = require("node:fs");
const { join, relative } = require("node:path");

/**
 * @typedef {{ file?: string }} InFile
 * @typedef {{ suites: InFile[], tests: InFile[], fullTitle(): string }} Suite
 * @typedef {InFile & { title: string, state?: string, parent: Suite, currentRetry(): number }} Test
 */

// The tests may change the folder and the environment.
const folder = process.cwd();
const retried = join(process.env.GREENPROOF_REPORTS ?? folder, ".retried.json");
const [shard = 1, shards = 1] = (process.env.GREENPROOF_SPLIT ?? "1/1").split("/").map(Number);
const isWorker = process.env.MOCHA_WORKER_ID !== undefined;

/**
 * Files are dealt out in turn. A parallel worker sees only one, so there its name decides.
 * @param {string} file
 * @param {string[]} files
 */
function placeOf(file, files) {
  if (!isWorker) return files.indexOf(file);
  return createHash("sha256").update(relative(folder, file)).digest().readUInt16BE(0);
}

exports.mochaHooks = {
  /** @this {{ test: Test }} */
  beforeAll() {
    if (shards === 1) return;
    const root = this.test.parent;
    const files = [...new Set([...root.suites, ...root.tests].map(({ file = "" }) => file))].sort();
    const isOwn = (/** @type {InFile} */ { file = "" }) =>
      placeOf(file, files) % shards === shard - 1;
    root.suites = root.suites.filter(isOwn);
    root.tests = root.tests.filter(isOwn);
  },

  /** @this {{ currentTest?: Test }} */
  afterEach() {
    const test = this.currentTest;
    if (test?.state !== "passed" || test.currentRetry() === 0) return;
    // In the form of `jest --json`.
    const ancestorTitles = [test.parent.fullTitle()];
    const result = { ancestorTitles, title: test.title, status: "passed", invocations: 2 };
    const testResults = [{ name: test.file ?? "", assertionResults: [result] }];
    appendFileSync(retried, `${JSON.stringify({ numFailedTestSuites: 0, testResults })}\n`);
  },
};
