// Finds every kind of page by following links, so that a new page is checked without being listed.

import { join } from "node:path";
import type { Page } from "@playwright/test";
import axe from "axe-core";
import { expect } from "./fixtures.js";

/** A folder to save a picture of each page in. */
export const SCREENSHOTS = process.env.GREENPROOF_TEST_SCREENSHOTS;

const WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 360, height: 740 };
const LOOKS = [
  ["light", DESKTOP],
  ["dark", PHONE],
  ["dark", DESKTOP],
  ["light", PHONE],
] as const;
/** Parameters that choose another view of a page, and not only other rows. */
const VIEWS = ["view", "session"];
const FILES = /\/(media\/\d+|attestation|key|specs\.zip|steps\/\d+|matrix\.csv)$/;

/** Opens one page of each kind that links lead to from `starts`, and gives the kinds. */
export async function tour(
  page: Page,
  starts: string[],
  visit: (kind: string) => Promise<void>,
): Promise<string[]> {
  const found = new Map(starts.map((url, n) => [`${kindOf(url)}#${n}`, url]));
  const kinds = new Set(starts.map(kindOf));
  for (const [kind, url] of found) {
    expect((await page.goto(url))?.status(), url).toBe(200);
    const links = await page
      .locator("a[href^='/']")
      .evaluateAll((all) => all.map((a) => (a as HTMLAnchorElement).href));
    for (const link of links.filter((link) => !FILES.test(new URL(link).pathname))) {
      if (!kinds.has(kindOf(link))) found.set(kindOf(link), link);
      kinds.add(kindOf(link));
    }
    await visit(kind);
  }
  return [...kinds];
}

function kindOf(url: string): string {
  const { pathname, searchParams } = new URL(url);
  const path = pathname
    .replace(/^\/w\/[^/]+/, "/w")
    .replace(/\/[0-9a-f-]{32,}/, "/N")
    .replace(/\/([A-Z]+-)?\d+/g, "/N")
    .replace(/(entries|guidance)\/.+/, "$1/N");
  const view = VIEWS.filter((name) => searchParams.has(name)).map((name) =>
    name === "view" ? searchParams.get(name) : name,
  );
  return [path, ...view].join("?");
}

/** Checks the page as it is, in light on a desktop and in dark on a phone, and then its dialogs. */
export async function inspect(page: Page, name: string): Promise<void> {
  await page.evaluate(axe.source);
  for (const [colorScheme, size] of LOOKS.slice(0, SCREENSHOTS ? 4 : 2)) {
    const look = `${name} ${colorScheme} ${size.width}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    expect.soft(await violations(page, "html"), look).toEqual([]);
    expect
      .soft(await page.evaluate(() => document.documentElement.scrollWidth), look)
      .toBeLessThanOrEqual(size.width);
    await photograph(page, look);
  }
  for (const opener of await page.locator("[command=show-modal]").all()) {
    const look = `${name} ${await opener.innerText()}`;
    await opener.click();
    expect.soft(await violations(page, "dialog[open]"), look).toEqual([]);
    await photograph(page, look);
    await page.keyboard.press("Escape");
  }
}

function violations(page: Page, within: string): Promise<string[]> {
  return page.evaluate(
    async ([within, runOnly]) => {
      const checker = (window as unknown as { axe: typeof axe }).axe;
      const { violations } = await checker.run(within, {
        runOnly: [...runOnly],
        resultTypes: ["violations"],
        preload: false,
      });
      return violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
      );
    },
    [within, WCAG_22_AA] as const,
  );
}

async function photograph(page: Page, name: string): Promise<void> {
  if (!SCREENSHOTS) return;
  await page.screenshot({
    path: join(SCREENSHOTS, `${name.replace(/\W+/g, "-")}.png`),
    fullPage: true,
  });
}
