import { expect, press, test } from "./support/fixtures.js";
import { otherSite } from "./support/other-site.js";
import { Workspace } from "./support/workspace.js";

test("a form posted from another origin is refused", async ({ shop, page }) => {
  // Another port is the same site, so the browser does send the cookie along.
  const form = `<form method=post action="${shop.url}/features/new"><input name=title value=Planted><button>Go</button>`;
  const other = await otherSite(form);
  await page.goto(other.url);
  const [response] = await Promise.all([page.waitForResponse(/features\/new/), press(page, "Go")]);
  other.close();

  expect(await response.request().headerValue("cookie")).toContain("greenproof_session");
  expect(response.status()).toBe(403);
  expect(await shop.call("feature.list")).toEqual({ items: [] });
});

test("an uploaded HTML or SVG file runs no script", async ({ shop, page }) => {
  const script = "<script>localStorage.ran = 'yes'</script>";
  const svg = `<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>`;
  const upload = (name: string, contentType: string, text: string) =>
    shop.call<{ id: number }>("media.upload", { name, contentType, content: btoa(text) });
  await page.goto(shop.url);

  for (const [name, kind, text] of [
    ["a.html", "text/html", script],
    ["b.svg", "image/svg+xml", svg],
  ] as const) {
    const { id } = await upload(name, kind, text);
    const saved = page.waitForEvent("download");
    await page.evaluate((url) => location.assign(url), `${shop.url}/media/${id}`);
    expect((await saved).suggestedFilename()).toBe(name);
  }
  const disguised = await page.goto(
    `${shop.url}/media/${(await upload("c.png", "image/png", script)).id}`,
  );
  expect(disguised?.headers()).toMatchObject({ "x-content-type-options": "nosniff" });
  expect(await page.evaluate(() => window.origin)).toBe("null");

  await page.goto(shop.url);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test("markup that did get into a page could run nothing", async ({ shop, page, complaints }) => {
  await page.route(shop.url, async (route) => {
    const response = await route.fetch();
    const planted = `<script>document.title = "ran"</script><img src="/assets/none" onerror="document.title = 'ran'"><h1 style="display: none">Planted</h1>`;
    await route.fulfill({
      response,
      body: (await response.text()).replace("</main>", `${planted}</main>`),
    });
  });
  await page.goto(shop.url);
  await expect(page.getByText("Planted")).toBeVisible();
  await expect(page).toHaveTitle(/^Overview/);
  await expect
    .poll(() => complaints.filter((text) => text.includes("Content Security Policy")).length)
    .toBe(3);
  complaints.length = 0;
});

test("a viewer changes nothing, and an outsider sees nothing", async ({ server, shop, page }) => {
  await shop.call("review.ask", {
    story: await shop.story("Secret plan", ["A case"]),
    question: "May I?",
  });
  await shop.signIn(page, shop.addPerson("viewer"));
  await page.goto(`${shop.url}/reviews`);
  await expect(page.getByText("May I?")).toBeVisible();
  await expect(page.getByRole("button")).toHaveCount(0);
  const posted = await page.request.post(`${shop.url}/reviews`, { form: { approve: 1 } });
  expect(posted.status()).toBe(403);
  expect(await shop.call("review.list")).toMatchObject({ items: [{ status: "pending" }] });

  await new Workspace(server).signIn(page);
  expect((await page.goto(`${shop.url}/stories/US-0001`))?.status()).toBe(403);
  await expect(page.getByText("Secret plan")).toHaveCount(0);
});

test("a mistyped address gets a page that says so", async ({ shop, page }) => {
  const statuses = {
    "/nowhere": 404,
    "/stories/US-9": 404,
    "/runs/x": 404,
    "/runs/99999999999": 404,
    "/media/7": 404,
    "/cases/%ff": 404,
    "/runs?cursor=%00": 400,
    "/stories?verdict=great": 400,
  };
  for (const [path, status] of Object.entries(statuses)) {
    const response = await page.request.get(shop.url + path);
    expect([path, response.status()]).toEqual([path, status]);
    expect(await response.text()).toContain("Back to Greenproof");
  }
});
