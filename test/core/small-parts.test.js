import { expect, test } from "vitest";
import { inParallel } from "../../src/core/async.js";
import { setVariables } from "../../src/core/env-file.js";
import { measures } from "../../src/core/measures.js";
import { asFailure, failed, refused } from "../../src/core/problems.js";
import { fillTemplate } from "../../src/core/prompt-template.js";
import { fileGates } from "../../src/core/quality/gates.js";
import { holdsTests } from "../../src/core/quality/paths.js";
import { knownForge } from "../../src/core/remotes.js";
import { inspectShell } from "../../src/core/shell/inspect.js";

test.each([
  ["github.com", {}, "github"],
  ["shop.ghe.com", {}, "github"],
  ["git.example.com", { GH_HOST: "https://git.example.com:8443/" }, "github"],
  ["gitlab.com", {}, "gitlab"],
  ["git.example.com", { GITLAB_HOST: "git.example.com" }, "gitlab"],
  ["codeberg.org", {}, "gitea"],
  ["github.com.example.com", { GH_HOST: "example.com" }, undefined],
])("the forge at %s, with %j, is %s", (host, env, kind) => {
  expect(knownForge(host, env)).toBe(kind);
});

test.each([
  [new DOMException("Stopped", "AbortError"), "interrupted", "Nothing was lost"],
  [new Error("ENOSPC: no space left on device, write"), "disk_full", "The disk is full"],
  [new Error("database or disk is full"), "disk_full", "The disk is full"],
  ["A bare string", "unexpected", "A bare string"],
])("%s is shown as the problem %s, and kept as its cause", (error, code, words) => {
  expect(asFailure(error)).toMatchObject({
    status: "failed",
    problems: [{ code, message: expect.stringContaining(words), next: expect.stringMatching(/\w/) }],
    cause: error,
  });
});

test("work done side by side reports each problem once, and never hides a crash among them", async () => {
  const [first, second] = [refused("one", "First.", "Wait."), failed("two", "Second.", "Wait.")];
  const failing = (...errors) => inParallel(errors, (error) => Promise.reject(error));
  await expect(failing(first, second, first)).rejects.toMatchObject({
    status: "refused",
    problems: [{ code: "one" }, { code: "two" }],
  });
  await expect(failing(new TypeError("Crashed"), first)).rejects.toThrow("Crashed");
});

test.each([
  [119, "119 s"],
  [120, "2 min"],
  [7140, "119 min"],
  [9000, "2.5 h"],
])("a lead time of %i seconds is shown as %s", (seconds, shown) => {
  expect(measures.lead_time_seconds.show(seconds)).toBe(shown);
});

test("a value with an apostrophe is written to an env file in double quotes", () => {
  expect(setVariables("A=1\n", { A: "it's so", B: "a b" })).toBe(`A="it's so"\nB='a b'\n`);
});

test("a prompt with no parameters says so when it is given one", () => {
  const fill = () => fillTemplate("Just notes.", new Map([["tag", "v2"]]));
  expect(fill).toThrow(expect.objectContaining({ problems: [expect.objectContaining({ next: "It takes none." })] }));
});

test.each([
  ["test/sum.test.ts", "src/math/sum.ts", [[1, "tests src/math/sum.ts, and so belongs at test/math/sum.test.ts"]]],
  ["test/math/sum.test.ts", "src/math/sum.ts", []],
  ["test/sum.test.ts", undefined, []],
])("test-path-mirror on %s, which tests %s", async (path, module, objections) => {
  expect(await fileGates["test-path-mirror"].inspect({ path, subject: async () => module })).toEqual(objections);
});

test("a helper in Python's test folder holds no tests, but one in JavaScript's may", () => {
  expect(["tests/test_sum.py", "tests/conftest.py", "test/sum.js"].map(holdsTests)).toEqual([true, false, true]);
});

test.each([
  ["git -C lib diff -- a /etc/b", { safe: true, paths: ["lib", "lib/a", "/etc/b"] }],
  ["git -C '' diff -- a", { safe: true, paths: ["", "./a"] }],
  ["ls lib |& uniq -c", { safe: true, script: "ls lib 2>&1 | uniq -c", paths: ["lib"] }],
  ["head -n", { safe: true, paths: [] }],
  ["cat < $FILE", { safe: false, reason: "the value of < $FILE is not known until it runs" }],
  ["export A=1", { safe: false }],
])("whether %j only reads, and what", (command, inspection) => {
  expect(inspectShell(command, () => [])).toMatchObject(inspection);
});
