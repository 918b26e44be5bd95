import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Server } from "./server.js";
import { Workspace } from "./workspace.js";

export { expect };

interface PerTest {
  /** A new workspace. The browser is signed in as its owner. */
  shop: Workspace;
  /** What the browser complained of. A test that expects any takes them out. */
  complaints: string[];
}

export const test = base.extend<PerTest, { server: Server }>({
  server: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
    async ({}, use) => {
      const server = new Server();
      await server.start();
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  shop: async ({ server, page }, use) => {
    const shop = new Workspace(server);
    await shop.signIn(page);
    await use(shop);
  },
  complaints: [
    async ({ context }, use) => {
      const complaints: string[] = [];
      context.on("weberror", (error) => complaints.push(error.error().message));
      context.on("console", (message) => {
        // A refused form has a status of 4xx, which Chromium reports too.
        const isRefusal = /responded with a status of 4\d\d/.test(message.text());
        if (message.type() === "error" && !isRefusal) complaints.push(message.text());
      });
      await use(complaints);
      expect(complaints).toEqual([]);
    },
    { auto: true },
  ],
});

export function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

export function follow(within: Page | Locator, name: string | RegExp): Promise<void> {
  return within.getByRole("link", { name }).first().click();
}

/** The one field with this label that can be seen. */
export function field(within: Page | Locator, label: string): Locator {
  return within.getByLabel(label, { exact: true }).filter({ visible: true });
}

export async function fill(within: Page | Locator, values: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(values)) await field(within, label).fill(value);
}
