"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
const node_fs_1 = require("node:fs");
const json_1 = require("./json");
class default_1 {
    suite;
    errors = [];
    onBegin(_config, suite) {
        this.suite = suite;
    }
    onError(error) {
        this.errors.push(text(error));
    }
    onEnd() {
        const tests = this.suite?.allTests().map(describe) ?? [];
        (0, node_fs_1.writeFileSync)(`${__dirname}/report.json`, (0, json_1.json)({ tests, errors: this.errors }));
    }
}
exports.default = default_1;
function describe(test) {
    const [, project, , ...titles] = test.titlePath();
    return {
        project,
        titles,
        scenario: test.annotations.find(({ type }) => type === "scenario")?.description,
        attempts: test.results.map((result) => ({
            status: result.status,
            durationMs: Math.max(0, Math.round(result.duration)),
            errors: result.errors.map(text),
            stderr: result.stderr.join(""),
            failingStep: result.steps.find(hasFailed)?.title,
            attachments: result.attachments.flatMap(({ name, path }) => (path ? [{ name, path }] : [])),
        })),
    };
}
function hasFailed(step) {
    return step.category === "test.step" && (step.error !== undefined || step.duration < 0);
}
function text(error) {
    return error.message ?? error.value ?? "An error without a message";
}
