"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
const node_readline_1 = require("node:readline");
const test_1 = require("@playwright/test");
const browser_1 = require("./browser");
const json_1 = require("./json");
const watch_1 = require("./watch");
let browser;
let use;
let page;
let watch;
let evaluate;
let refused;
async function start(helpers) {
    const config = (0, browser_1.usersConfig)();
    const project = config.projects?.[0];
    use = (0, browser_1.withOurs)({ ...config.use, ...project?.use });
    if (use.testIdAttribute)
        test_1.selectors.setTestIdAttribute(use.testIdAttribute);
    const timeout = project?.expect?.timeout ?? config.expect?.timeout ?? 5000;
    const scope = new Function("expect", `${helpers}\nreturn (page, code) => eval(code);`);
    evaluate = scope(test_1.expect.configure({ timeout }));
    (0, browser_1.confine)((message) => {
        refused = message;
    });
    const proxied = browser_1.settings.proxy && {
        proxy: { server: browser_1.settings.proxy, bypass: "<-loopback>" },
        args: ["--disable-quic", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp"],
    };
    if (proxied)
        use = { ...use, proxy: proxied.proxy };
    browser = await test_1.chromium.launch({ ...use.launchOptions, headless: true, ...proxied });
    await reset();
    return { patienceMs: Math.round(timeout) };
}
async function reset() {
    await page?.context().close();
    const context = await browser.newContext({ ...use.contextOptions, ...use });
    context.setDefaultTimeout(use.actionTimeout || 20_000);
    context.setDefaultNavigationTimeout(use.navigationTimeout || 30_000);
    watch = new watch_1.Watch(context);
    page = await context.newPage();
    refused = undefined;
}
async function run(code) {
    const before = page.context().pages();
    try {
        await evaluate(page, `(async () => {\n${code}\n})()`);
        await watch.settle(page);
    }
    catch (error) {
        if (!refused)
            throw error;
    }
    if (refused) {
        const message = refused;
        refused = undefined;
        throw new Error(message);
    }
    const tabs = page.context().pages();
    const opened = tabs.find((tab) => !before.includes(tab));
    if (opened) {
        page = opened;
        await page.waitForLoadState();
    }
    await watch.findBrokenImages(page);
    return opened !== undefined;
}
async function look(scope) {
    const tree = await evaluate(page, scope).ariaSnapshotJSON({ timeout: 10_000 });
    return { url: page.url(), title: await page.title(), tree };
}
async function probe(locators) {
    for (const [index, code] of locators.entries()) {
        const found = await evaluate(page, code).evaluateAll((all) => ({
            count: all.length,
            elements: all.slice(0, 20).map((element) => ({
                tag: element.localName,
                type: element.getAttribute("type")?.toLowerCase() ?? "",
                role: element.getAttribute("role") ?? "",
                href: element instanceof HTMLAnchorElement ? element.href : "",
                text: (element.getAttribute("aria-label") ||
                    element.labels?.[0]?.innerText ||
                    element.getAttribute("placeholder") ||
                    element.innerText ||
                    "").slice(0, 2000),
                around: (element.parentElement?.closest("tr, li, article, dialog, fieldset, form, section, nav, header, footer")?.innerText ?? "").slice(0, 2000),
            })),
        }));
        if (found.count > 0)
            return { index, ...found };
    }
    return null;
}
async function axe(tags) {
    const { source } = require("axe-core");
    await Promise.all(page.frames().map((frame) => frame.evaluate(`${source};0`).catch(() => { })));
    const violations = await page.evaluate(async (values) => {
        const { axe } = window;
        const only = values.length ? { runOnly: { type: "tag", values } } : {};
        return (await axe.run(document, { ...only, resultTypes: ["violations"] })).violations;
    }, tags);
    return violations.flatMap((violation) => violation.nodes.map((node) => ({
        rule: violation.id,
        impact: node.impact ?? violation.impact ?? "minor",
        help: violation.help,
        helpUrl: violation.helpUrl,
        selector: node.target.flat().join(" "),
        html: node.html,
        fix: node.failureSummary ?? "",
    })));
}
async function answer(request) {
    switch (request.do) {
        case "start":
            return start(request.helpers);
        case "reset":
            return reset();
        case "run":
            return run(request.code);
        case "look":
            return look(request.scope);
        case "probe":
            return probe(request.locators);
        case "screenshot":
            return (await page.screenshot({ timeout: 10_000 })).toString("base64");
        case "problems":
            return watch.take(page);
        case "axe":
            return axe(request.tags);
    }
}
async function main() {
    const send = process.stdout.write.bind(process.stdout);
    process.stdout.write = () => true;
    for await (const line of (0, node_readline_1.createInterface)({ input: process.stdin })) {
        const reply = await answer(JSON.parse(line)).then((value) => ({ Ok: value ?? null }), (error) => ({ Err: String(error instanceof Error ? error.message : error) }));
        send(`${(0, json_1.json)(reply)}\n`);
    }
}
main();
