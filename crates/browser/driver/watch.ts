// What happens in a browser context besides the steps.

import { setTimeout as delay, setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Page, Request } from "@playwright/test";

/** `Problem` in problem.rs. */
type Problem =
  | { kind: "consoleError"; text: string; url: string }
  | { kind: "exception"; message: string; stack: string }
  | { kind: "failedRequest"; method: string; url: string; status?: number; cause: string }
  | { kind: "brokenImage"; url: string };

const MOST_PROBLEMS = 500;
const LONGEST_SETTLING_MS = 2000;

export class Watch {
  private problems: Problem[] = [];
  private readonly brokenImages = new Set<string>();
  private readonly pending = new Set<Request>();

  constructor(context: BrowserContext) {
    context.on("console", (message) => {
      // The request itself is reported, with its status.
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
      // A page may call off its own requests, and leaving it does.
      if (cause !== "net::ERR_ABORTED") this.failed(request, cause);
    });
    context.on("response", (response) => {
      if (response.status() >= 400) {
        this.failed(response.request(), response.statusText(), response.status());
      }
    });
  }

  /** Waits until the page has drawn the answers to its requests, so that the next step sees them. */
  async settle(page: Page): Promise<void> {
    const deadline = Date.now() + LONGEST_SETTLING_MS;
    const drawn = () =>
      page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    let busy = true;
    while (busy && Date.now() < deadline && !page.isClosed()) {
      busy = this.pending.size > 0;
      const left = sleep(deadline - Date.now());
      await Promise.race([drawn().catch(() => sleep(20)), left]);
      busy ||= this.pending.size > 0;
    }
    // What is still open is a stream or a long poll.
    this.pending.clear();
  }

  async take(page: Page): Promise<Problem[]> {
    await this.findBrokenImages(page);
    return this.problems.splice(0);
  }

  async findBrokenImages(page: Page): Promise<void> {
    const found = page
      .evaluate(() =>
        [...document.images]
          .filter((image) => image.currentSrc && image.complete && image.naturalWidth === 0)
          .map((image) => image.currentSrc),
      )
      .catch(() => []);
    // While a navigation hangs, so does any question to the page.
    const urls = await Promise.race([found, delay(10_000, [], { ref: false })]);
    for (const url of urls) {
      if (!this.brokenImages.has(url)) this.add({ kind: "brokenImage", url });
      this.brokenImages.add(url);
    }
  }

  private failed(request: Request, cause: string, status?: number): void {
    this.add({
      kind: "failedRequest",
      method: request.method(),
      url: request.url(),
      status,
      cause,
    });
  }

  private add(problem: Problem): void {
    if (this.problems.length < MOST_PROBLEMS) this.problems.push(problem);
  }
}
