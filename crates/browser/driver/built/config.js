"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
exports.config = void 0;
const node_path_1 = require("node:path");
const browser_1 = require("./browser");
(0, browser_1.confine)((message) => console.error(`Greenproof: ${message}`));
function recording(use) {
    const keeps = (mode) => mode === "on" || mode === "retain-on-failure";
    const trace = typeof use.trace === "object" ? use.trace.mode : use.trace;
    return {
        ...(0, browser_1.withOurs)(use),
        trace: keeps(trace) ? use.trace : { mode: "retain-on-failure", screenshots: false },
        screenshot: !use.screenshot || use.screenshot === "off" ? "only-on-failure" : use.screenshot,
    };
}
const user = (0, browser_1.usersConfig)();
const folder = browser_1.root.replaceAll(node_path_1.sep, "/");
const spec = `${folder}/${process.env.GREENPROOF_SPEC}`.replace(/[^\w/]/g, "\\$&");
const places = {
    testDir: `${browser_1.root}/Features`,
    testMatch: new RegExp(`^${spec}$`),
    testIgnore: [],
    outputDir: `${__dirname}/output`,
};
exports.config = {
    ...user,
    ...places,
    use: recording(user.use ?? {}),
    projects: (user.projects ?? [{}]).map((project) => ({
        ...project,
        ...places,
        use: recording({ ...user.use, ...project.use }),
    })),
    reporter: [["list"], [`${__dirname}/reporter.js`]],
    preserveOutput: "always",
    webServer: undefined,
};
