// Answers one JSON line for each that driver.rs sends. It decides nothing: it runs the very lines
// that go into the spec, and says what the page holds.

import { createInterface } from "node:readline";
import {
  type Browser,
  chromium,
  expect,
  type Locator,
  type Page,
  selectors,
} from "@playwright/test";
import type * as Axe from "axe-core";
import { confine, settings, type Use, usersConfig, withOurs } from "./browser";
import { json } from "./json";
import { Watch } from "./watch";

type Request =
  | { do: "start"; helpers: string }
  | { do: "reset" }
  | { do: "run"; code: string }
  | { do: "look"; scope: string }
  | { do: "probe"; locators: string[] }
  | { do: "screenshot" }
  | { do: "problems" }
  | { do: "axe"; tags: string[] };

let browser: Browser;
let use: Use;
let page: Page;
let watch: Watch;
let evaluate: <T>(page: Page, code: string) => T;
let refused: string | undefined;

async function start(helpers: string): Promise<{ patienceMs: number }> {
  const config = usersConfig();
  const project = config.projects?.[0];
  use = withOurs({ ...config.use, ...project?.use });
  if (use.testIdAttribute) selectors.setTestIdAttribute(use.testIdAttribute);
  const timeout = project?.expect?.timeout ?? config.expect?.timeout ?? 5000;
  const scope = new Function("expect", `${helpers}\nreturn (page, code) => eval(code);`);
  evaluate = scope(expect.configure({ timeout }));
  confine((message) => {
    refused = message;
  });
  const proxied = settings.proxy && {
    proxy: { server: settings.proxy, bypass: "<-loopback>" },
    args: ["--disable-quic", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp"],
  };
  if (proxied) use = { ...use, proxy: proxied.proxy };
  browser = await chromium.launch({ ...use.launchOptions, headless: true, ...proxied });
  await reset();
  return { patienceMs: Math.round(timeout) };
}

async function reset(): Promise<void> {
  await page?.context().close();
  const context = await browser.newContext({ ...use.contextOptions, ...use });
  context.setDefaultTimeout(use.actionTimeout || 20_000);
  context.setDefaultNavigationTimeout(use.navigationTimeout || 30_000);
  watch = new Watch(context);
  page = await context.newPage();
  refused = undefined;
}

/** Says whether the code opened a tab, which is then the page. */
async function run(code: string): Promise<boolean> {
  const before = page.context().pages();
  try {
    await evaluate(page, `(async () => {\n${code}\n})()`);
    await watch.settle(page);
  } catch (error) {
    if (!refused) throw error;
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

async function look(scope: string) {
  const tree = await evaluate<Page | Locator>(page, scope).ariaSnapshotJSON({ timeout: 10_000 });
  return { url: page.url(), title: await page.title(), tree };
}

/** The first of the locators that finds anything, and what it finds. */
async function probe(locators: string[]) {
  for (const [index, code] of locators.entries()) {
    const found = await evaluate<Locator>(page, code).evaluateAll((all: HTMLElement[]) => ({
      count: all.length,
      elements: all.slice(0, 20).map((element) => ({
        tag: element.localName,
        type: element.getAttribute("type")?.toLowerCase() ?? "",
        role: element.getAttribute("role") ?? "",
        href: element instanceof HTMLAnchorElement ? element.href : "",
        text: (
          element.getAttribute("aria-label") ||
          (element as HTMLInputElement).labels?.[0]?.innerText ||
          element.getAttribute("placeholder") ||
          element.innerText ||
          ""
        ).slice(0, 2000),
        around: (
          element.parentElement?.closest<HTMLElement>(
            "tr, li, article, dialog, fieldset, form, section, nav, header, footer",
          )?.innerText ?? ""
        ).slice(0, 2000),
      })),
    }));
    if (found.count > 0) return { index, ...found };
  }
  return null;
}

async function axe(tags: string[]) {
  // Evaluated, since a page's content security policy may forbid a script tag.
  const { source }: typeof Axe = require("axe-core");
  await Promise.all(page.frames().map((frame) => frame.evaluate(`${source};0`).catch(() => {})));
  const violations = await page.evaluate(async (values) => {
    const { axe } = window as unknown as { axe: typeof Axe };
    const only: Axe.RunOptions = values.length ? { runOnly: { type: "tag", values } } : {};
    return (await axe.run(document, { ...only, resultTypes: ["violations"] })).violations;
  }, tags);
  return violations.flatMap((violation) =>
    violation.nodes.map((node) => ({
      rule: violation.id,
      impact: node.impact ?? violation.impact ?? "minor",
      help: violation.help,
      helpUrl: violation.helpUrl,
      selector: node.target.flat().join(" "),
      html: node.html,
      fix: node.failureSummary ?? "",
    })),
  );
}

async function answer(request: Request): Promise<unknown> {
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

async function main(): Promise<void> {
  // What a configuration prints must not be taken for an answer.
  const send = process.stdout.write.bind(process.stdout);
  process.stdout.write = () => true;
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = await answer(JSON.parse(line)).then(
      (value) => ({ Ok: value ?? null }),
      (error) => ({ Err: String(error instanceof Error ? error.message : error) }),
    );
    send(`${json(reply)}\n`);
  }
}

main();
