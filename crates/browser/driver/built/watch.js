"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
exports.Watch = void 0;
const promises_1 = require("node:timers/promises");
const MOST_PROBLEMS = 500;
const LONGEST_SETTLING_MS = 2000;
class Watch {
    problems = [];
    brokenImages = new Set();
    pending = new Set();
    constructor(context) {
        context.on("console", (message) => {
            if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) {
                this.add({ kind: "consoleError", text: message.text(), url: message.location().url });
            }
        });
        context.on("weberror", (event) => {
            const { message, stack } = event.error();
            this.add({ kind: "exception", message, stack: stack ?? "" });
        });
        context.on("request", (request) => this.pending.add(request));
        context.on("requestfinished", (request) => this.pending.delete(request));
        context.on("requestfailed", (request) => {
            this.pending.delete(request);
            const cause = request.failure()?.errorText ?? "";
            if (cause !== "net::ERR_ABORTED")
                this.failed(request, cause);
        });
        context.on("response", (response) => {
            if (response.status() >= 400) {
                this.failed(response.request(), response.statusText(), response.status());
            }
        });
    }
    async settle(page) {
        const deadline = Date.now() + LONGEST_SETTLING_MS;
        const drawn = () => page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
        let busy = true;
        while (busy && Date.now() < deadline && !page.isClosed()) {
            busy = this.pending.size > 0;
            const left = (0, promises_1.setTimeout)(deadline - Date.now());
            await Promise.race([drawn().catch(() => (0, promises_1.setTimeout)(20)), left]);
            busy ||= this.pending.size > 0;
        }
        this.pending.clear();
    }
    async take(page) {
        await this.findBrokenImages(page);
        return this.problems.splice(0);
    }
    async findBrokenImages(page) {
        const found = page
            .evaluate(() => [...document.images]
            .filter((image) => image.currentSrc && image.complete && image.naturalWidth === 0)
            .map((image) => image.currentSrc))
            .catch(() => []);
        const urls = await Promise.race([found, (0, promises_1.setTimeout)(10_000, [], { ref: false })]);
        for (const url of urls) {
            if (!this.brokenImages.has(url))
                this.add({ kind: "brokenImage", url });
            this.brokenImages.add(url);
        }
    }
    failed(request, cause, status) {
        this.add({
            kind: "failedRequest",
            method: request.method(),
            url: request.url(),
            status,
            cause,
        });
    }
    add(problem) {
        if (this.problems.length < MOST_PROBLEMS)
            this.problems.push(problem);
    }
}
exports.Watch = Watch;
