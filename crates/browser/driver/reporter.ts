// Writes the results in the shape that run/report.rs reads.

import { writeFileSync } from "node:fs";
import type { Reporter, Suite, TestCase, TestError, TestStep } from "@playwright/test/reporter";

import { json } from "./json";

export default class implements Reporter {
  private suite?: Suite;
  private readonly errors: string[] = [];

  onBegin(_config: unknown, suite: Suite): void {
    this.suite = suite;
  }

  onError(error: TestError): void {
    this.errors.push(text(error));
  }

  onEnd(): void {
    const tests = this.suite?.allTests().map(describe) ?? [];
    writeFileSync(`${__dirname}/report.json`, json({ tests, errors: this.errors }));
  }
}

function describe(test: TestCase) {
  const [, project, , ...titles] = test.titlePath();
  return {
    project,
    titles,
    scenario: test.annotations.find(({ type }) => type === "scenario")?.description,
    attempts: test.results.map((result) => ({
      status: result.status,
      durationMs: Math.max(0, Math.round(result.duration)),
      errors: result.errors.map(text),
      stderr: result.stderr.join(""),
      failingStep: result.steps.find(hasFailed)?.title,
      attachments: result.attachments.flatMap(({ name, path }) => (path ? [{ name, path }] : [])),
    })),
  };
}

// A step that the test's time limit cut short has no error, and no duration.
function hasFailed(step: TestStep): boolean {
  return step.category === "test.step" && (step.error !== undefined || step.duration < 0);
}

function text(error: TestError): string {
  return error.message ?? error.value ?? "An error without a message";
}
