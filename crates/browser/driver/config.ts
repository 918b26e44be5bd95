// The configuration of a run: the user's, with what Greenproof needs on top.

import { sep } from "node:path";
import type { PlaywrightTestConfig } from "@playwright/test";
import { confine, root, type Use, usersConfig, withOurs } from "./browser";

// Each worker loads this file too. What it prints is reported with the test that is running.
confine((message) => console.error(`Greenproof: ${message}`));

function recording(use: Use): Use {
  const keeps = (mode: unknown) => mode === "on" || mode === "retain-on-failure";
  const trace = typeof use.trace === "object" ? use.trace.mode : use.trace;
  return {
    ...withOurs(use),
    // The film strip is most of what a trace costs.
    trace: keeps(trace) ? use.trace : { mode: "retain-on-failure", screenshots: false },
    screenshot: !use.screenshot || use.screenshot === "off" ? "only-on-failure" : use.screenshot,
  };
}

const user = usersConfig();
const folder = root.replaceAll(sep, "/");
const spec = `${folder}/${process.env.GREENPROOF_SPEC}`.replace(/[^\w/]/g, "\\$&");
const places = {
  testDir: `${root}/Features`,
  testMatch: new RegExp(`^${spec}$`),
  testIgnore: [],
  outputDir: `${__dirname}/output`,
};

export const config: PlaywrightTestConfig = {
  ...user,
  ...places,
  use: recording(user.use ?? {}),
  projects: (user.projects ?? [{}]).map((project) => ({
    ...project,
    ...places,
    use: recording({ ...user.use, ...project.use }),
  })),
  reporter: [["list"], [`${__dirname}/reporter.js`]],
  preserveOutput: "always",
  webServer: undefined,
};
