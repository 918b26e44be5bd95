import { expect, field, fill, follow, press, test } from "./support/fixtures.js";
import { otherSite } from "./support/other-site.js";
import { inspect } from "./support/tour.js";
import { PASSWORD, Workspace } from "./support/workspace.js";

test("someone is invited, joins, changes their password and signs in again", async ({
  shop,
  page,
  context,
}) => {
  const email = `new-${shop.owner}`;
  await page.goto(`${shop.url}/settings/members`);
  await press(page, "Invite");
  await fill(page, { Email: email });
  await press(page, "Create link");
  const link = await page.getByText("/join/").innerText();

  await context.clearCookies();
  await page.goto(link);
  await fill(page, { "New password": "first secret", "The same again": "first secrte" });
  await press(page, "Join");
  await expect(page.getByRole("alert")).toContainText("differ");
  await fill(page, { "New password": "first secret", "The same again": "first secret" });
  await press(page, "Join");
  await expect(page).toHaveURL(shop.url);
  expect((await page.request.get(link)).status()).toBe(404);

  await follow(page, email);
  await fill(page, {
    "Current password": "first secret",
    "New password": "zweites Paßwort",
    "The same again": "zweites Paßwort",
  });
  await press(page, "Change password");
  await expect(page.getByRole("status")).toContainText("was changed");
  const session = await context.cookies();
  await press(page, "Sign out");
  await expect(page).toHaveURL(/sign-in$/);

  await context.addCookies(session);
  await page.goto(`${shop.url}/cases?q=card`);
  await fill(page, { Email: email, Password: "first secret" });
  await press(page, "Sign in");
  await expect(page.getByRole("alert")).toContainText("wrong");
  await expect(field(page, "Password")).toHaveValue("");
  await fill(page, { Password: "zweites Paßwort" });
  await press(page, "Sign in");
  await expect(page).toHaveURL(`${shop.url}/cases?q=card`);
});

test("a person switches workspace", async ({ server, shop, page }) => {
  const second = new Workspace(server, "Warehouse");
  second.addPerson("viewer", shop.owner);
  await page.goto(`${server.url}/sign-in`);
  await fill(page, { Email: shop.owner.toUpperCase(), Password: PASSWORD });
  await press(page, "Sign in");
  await follow(page, "Shop");
  await follow(page, "Switch workspace");
  await follow(page, "Warehouse");
  await expect(page).toHaveURL(second.url);
});

test("a token's command connects a clone, whose calls show until it is revoked", async ({
  server,
  shop,
  page,
}) => {
  await page.goto(`${shop.url}/settings/tokens`);
  await press(page, "New token");
  await fill(page, { Name: "laptop", Expires: "2099-01-31" });
  await press(page, "Create token");
  server.run(["sh", "-c", await page.getByText("greenproof init grn_").innerText()], {
    cwd: shop.clone,
  });

  const client = {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "an-agent", version: "1" },
  };
  const messages = [
    { id: 1, method: "initialize", params: client },
    { method: "notifications/initialized" },
    {
      id: 2,
      method: "tools/call",
      params: { name: "feature_create", arguments: { title: "Checkout" } },
    },
    { id: 3, method: "tools/list" },
  ];
  const input = messages
    .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
    .join("");
  const agent = server.run(["greenproof", "mcp", "--toolsets", "all"], { cwd: shop.clone, input });

  await follow(page, "Agent sessions");
  await page.getByRole("searchbox").fill(` ${/run_\w+/.exec(agent.stderr)?.[0]} `);
  await press(page, "Find");
  await expect(page.getByRole("row", { name: "feature.create" })).toContainText(
    /F-0001.*an-agent.*main/,
  );

  const answers = agent.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const offered: { name: string }[] = answers.find(({ id }) => id === 3).result.tools;
  await page.goto(`${shop.url}/settings/tools`);
  expect((await page.locator("code.test").allInnerTexts()).sort()).toEqual(
    offered.map(({ name }) => name).sort(),
  );

  await follow(page, "Tokens");
  await expect(page.getByText("grn_")).toHaveCount(0);
  await press(page.getByRole("row", { name: "laptop" }), "Revoke");
  await press(page, "Revoke token");
  await expect(page.getByRole("status")).toHaveText("The token was revoked.");
  expect(shop.greenproof(["whoami"], 2).stderr).toContain("revoked");
});

test("an owner sets the policy, the guidance and people's roles", async ({ shop, page }) => {
  const member = shop.addPerson("member");
  await page.goto(`${shop.url}/settings`);
  await page.getByLabel("Trace every commit").check();
  await page.getByLabel("Lock tests").uncheck();
  await fill(page, { "Exempt paths": "docs/[" });
  await press(page, "Save");
  await expect(page.getByRole("alert")).toContainText("docs/[");
  await fill(page, { "Exempt paths": " docs/** \n\n*.md" });
  await press(page, "Save");
  await expect(page.getByRole("status")).toBeVisible();
  await follow(page, "Guidance");
  await page.getByRole("textbox").fill("Name tests after cases.\nAsk first.");
  await press(page, "Save");
  await expect(page.getByRole("status")).toBeVisible();
  expect(await shop.call("spec.status")).toMatchObject({
    policy: { specEnforcement: true, lockTests: false, exemptPaths: ["docs/**", "*.md"] },
    guidance: "Name tests after cases.\nAsk first.",
  });

  await follow(page, "Members");
  const row = (email: string) => page.getByRole("listitem").filter({ hasText: email });
  await press(row(shop.owner), "Remove");
  await press(page, "Remove member");
  await expect(page.getByRole("alert")).toContainText("owner");
  await press(row(member), "Change role");
  await field(page, "Role").selectOption("Viewer");
  await press(page, "Save");
  await expect(page.getByRole("status")).toHaveText(`${member} now has the role viewer.`);

  await shop.signIn(page, member);
  await page.goto(`${shop.url}/settings`);
  await expect(page.getByLabel("Lock tests")).toBeDisabled();
});

test("an owner sets a webhook, and sees that its test arrived", async ({ shop, page }) => {
  const receiver = await otherSite("");
  await page.goto(`${shop.url}/settings/webhook`);
  await fill(page, { Address: `${receiver.url}/secret-path` });
  await press(page, "Save");
  await expect(page.getByText(/^whsec_/)).toBeVisible();
  await press(page, "Send a test");
  await expect(page.getByRole("status")).toBeVisible();
  await expect(async () => {
    await page.reload();
    expect(await page.getByRole("main").innerText()).toContain("Delivered");
  }).toPass();
  receiver.close();
  expect(receiver.asked).toEqual(["POST /secret-path"]);
  expect(await page.content()).not.toMatch(/secret-path|whsec_/);
  await inspect(page, "webhook");
  await press(page, "Remove");
  await expect(field(page, "Address")).toBeVisible();
});
