import { readFileSync } from "node:fs";
import { expect, field, fill, follow, press, test } from "./support/fixtures.js";
import { buildFreeShipping, PNG } from "./support/shop.js";

const PICTURE = { name: "page.png", mimeType: "image/png", buffer: PNG };

test("a sheet becomes a plan that is assigned and run", async ({ shop, page }) => {
  await buildFreeShipping(shop);
  const buffer = Buffer.from("Title;Steps;Expected;Owner\nIt prints;Print it;It is legible;Ada\n");
  await page.goto(`${shop.url}/cases/files`);
  await fill(page, { "Below the folder": "Desk" });
  for (const [button, outcome] of [
    ["Show what would happen", "Nothing was stored. It would be 1 created"],
    ["Import", "1 created, 0 updated"],
  ] as const) {
    await field(page, "File").setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer });
    await press(page, button);
    await expect(page.getByRole("status")).toContainText(outcome);
    await expect(page.getByText("Not read: Owner")).toBeVisible();
  }
  await field(page, "Format").selectOption("CSV");
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  expect(readFileSync(await file.path(), "utf8")).toContain('"Desk","It prints"');

  await page.goto(`${shop.url}/plans/new`);
  await fill(page, { Name: "Smoke", Folder: "Desk" });
  await press(page, "Create plan");
  await page.getByLabel("Select all").check();
  await fill(page, { Assignee: "Ada" });
  await press(page, "Assign");
  await follow(page, "Ada");
  await follow(page, "Run by hand");
  await press(page, "Start");
  await press(page, "Case passed");
  await follow(page, "Plans");
  await expect(page.getByRole("row", { name: "Smoke" })).toContainText("Pass1 of 1");
});

test("an exploration's bug becomes a defect that is worked on", async ({ shop, page }) => {
  await page.goto(`${shop.url}/explorations`);
  await press(page, "New exploration");
  await fill(page, { Charter: "Odd amounts" });
  await press(page, "Start");
  await fill(page, { "What you saw": "Minus one is taken", Steps: "Open it\nType -1" });
  await field(page, "Kind").selectOption("Bug");
  await field(page, "Screenshot").setInputFiles(PICTURE);
  await press(page, "Add observation");
  await press(page, "Make cases");
  await press(page, "Make them");

  await follow(page, "D-0001");
  await press(page, "Edit");
  await field(page, "Status").selectOption("In progress");
  await fill(page, { Assignee: "Ada" });
  await press(page, "Save");
  await page.getByText("Attach a file").click();
  await field(page, "File").setInputFiles(PICTURE);
  await press(page, "Attach");
  await expect(page.locator(".files img")).toHaveCount(2);
  await follow(page, "Defects");
  await expect(page.getByRole("row", { name: "D-0001" })).toContainText("In progressAda");
});

test("a metric is defined and recorded, and code is checked", async ({ shop, page }) => {
  await page.goto(`${shop.url}/product/metrics`);
  await press(page, "New metric");
  await fill(page, { Name: "Buyers", Target: "1,5" });
  await press(page, "Create metric");
  await expect(page.getByRole("alert")).toContainText("is not a number");
  await fill(page, { Target: "1000" });
  await press(page, "Create metric");
  await press(page, "Record a value");
  await fill(page, { Value: "1234.5" });
  await press(page, "Record");
  await expect(page.getByText("On target")).toBeVisible();
  await expect(page.getByRole("cell", { name: "1,234.5" })).toBeVisible();

  await page.goto(`${shop.url}/knowledge/smells`);
  await fill(page, { "File name": "test_a.py", Source: "\ndef test_a():\n    run()" });
  await press(page, "Check");
  await expect(page.getByText("Line 2")).toBeVisible();
  await follow(page, "no-assertion");
  await expect(page.getByRole("heading", { name: "Signs" })).toBeVisible();
});
