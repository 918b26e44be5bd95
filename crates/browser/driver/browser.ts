// How Chromium is started and confined, for the driver and for Playwright's workers alike.

import childProcess = require("node:child_process");

import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Browser, chromium, type PlaywrightTestConfig } from "@playwright/test";

/** Written by `Folder` in folder.rs. */
interface Settings {
  executablePath: string;
  baseURL: string;
  origins: string[];
  config: string | null;
  proxy: string | null;
}

export const root = dirname(__dirname);
export const settings: Settings = JSON.parse(readFileSync(`${__dirname}/settings.json`, "utf8"));

export type Use = NonNullable<PlaywrightTestConfig["use"]>;

export function usersConfig(): PlaywrightTestConfig {
  const exported = settings.config ? require(`${root}/${settings.config}`) : {};
  return exported.default ?? exported;
}

/** The user's options, pointed at our browser and the chosen site. */
export function withOurs(use: Use): Use {
  if (use.browserName && use.browserName !== "chromium") {
    throw new Error(`The configuration asks for ${use.browserName}. Tests run in Chromium only.`);
  }
  return {
    ...use,
    actionTimeout: use.actionTimeout ?? 20_000,
    baseURL: settings.baseURL,
    browserName: "chromium",
    channel: undefined,
    headless: true,
    launchOptions: { ...use.launchOptions, executablePath: settings.executablePath },
  };
}

/** Every Chromium that this process starts ends with our process group, and keeps to the origins. */
export function confine(onRefused: (message: string) => void): void {
  // Playwright gives the browser a process group of its own, and has no option against that.
  const { spawn } = childProcess;
  Object.assign(childProcess, {
    spawn: (command: string, args: string[], options: childProcess.SpawnOptions) =>
      command === settings.executablePath
        ? spawn(command, args.map(withoutAddressBar), { ...options, detached: false })
        : spawn(command, args, options),
  });
  const launch = chromium.launch.bind(chromium);
  chromium.launch = async (options) => {
    const browser = await launch(options);
    await guard(browser, onRefused);
    return browser;
  };
}

// Even headless, Chromium draws its address bar's popups for each context, which costs more than a
// small test. It heeds only one --disable-features, so Playwright's is extended.
function withoutAddressBar(argument: string): string {
  const popups = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup";
  return argument.startsWith("--disable-features=") ? `${argument},${popups}` : argument;
}

// Playwright's own routes do not see redirects.
async function guard(browser: Browser, onRefused: (message: string) => void): Promise<void> {
  const session = await browser.newBrowserCDPSession();
  // A tab's top frame has the tab's id. Embedded frames are the site's own business.
  const isTab = async (frameId: string) => {
    const { targetInfos } = await session.send("Target.getTargets");
    return targetInfos.some((target) => target.type === "page" && target.targetId === frameId);
  };
  session.on("Fetch.requestPaused", async ({ requestId, request, frameId }) => {
    try {
      const { origin } = new URL(request.url);
      if (settings.origins.includes(origin) || !(await isTab(frameId))) {
        await session.send("Fetch.continueRequest", { requestId });
      } else {
        onRefused(`The page tried to go to ${origin}, which is not an allowed origin.`);
        await session.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" });
      }
    } catch {
      // The tab has closed meanwhile.
    }
  });
  await session.send("Fetch.enable", { patterns: [{ resourceType: "Document" }] });
}
