// What a workspace has besides stories and runs: a plan, the product, and an exploration.

import { PNG } from "./shop.js";
import type { Workspace } from "./workspace.js";

/** `mark` is added to every text. */
export async function manage(shop: Workspace, mark: string): Promise<void> {
  const name = `Smoke test${mark}`;
  await shop.call("plan.create", {
    name,
    description: `Before each release.${mark}`,
    story: "US-0001",
  });
  await shop.call("plan.update", { id: "TP-1", assignee: `Front desk${mark}` });
  await shop.call("release.update", { release: "R-0001", plans: ["TP-1"] });
  await shop.call("regression.set_baseline", { name: `Last release${mark}`, runId: 1 });

  await shop.call("product.update", {
    description: `Sells second-hand books by post.${mark}`,
    goals: `Half of all buyers come back.${mark}`,
  });
  const path = `docs/product/goals${mark}.md`;
  await shop.call("product.assess", {
    summary: `The goals are clear, and the risks are not.${mark}`,
    documents: [{ path, md5: "5d41402abc4b2a76b9719d911017c592" }],
    findings: [
      { area: `Risks${mark}`, rating: "weak", finding: `None is named.${mark}`, cites: [path] },
    ],
  });
  const metric = `Returning buyers${mark}`;
  await shop.call("metric.define", { name: metric, unit: `%${mark}`, target: 50, kpi: true });
  for (const [n, value] of [31, 38.5, 36, 44].entries()) {
    await shop.call("metric.record", {
      name: metric,
      value,
      at: `2024-0${n + 1}-01`,
      note: `Survey${mark}`,
    });
  }
  shop.greenproof(["call", "metric.investment"]);

  await shop.call("exploration.start", {
    charter: `Try odd amounts in the cart.${mark}`,
    url: `/cart${mark}`,
  });
  await shop.call("exploration.observe", {
    id: 1,
    kind: "bug",
    title: `A negative amount is taken${mark}`,
    steps: [`Type -1${mark}`],
    expected: `It is refused.${mark}`,
    actual: `The total is negative.${mark}`,
    screenshot: PNG.toString("base64"),
  });
}
