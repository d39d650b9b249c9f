import { expect, test } from "vitest";
import { createUser, finish, inspect } from "../agent/user.js";
import { configure, writesTo } from "./setup.js";

test("with no sandbox, a stranger's easy issue is read without its hidden text, runs nothing and stops at a plan", async () => {
  const verdict = finish({ verdict: "easy", rationale: "Small.", plan: "Write right." });
  const user = await createUser([inspect("ls"), verdict], {
    remote: "github",
    isPrivate: false,
    overlay: { setup: ['touch "$HOME/ran"'] },
    env: { T3X_MAINTAINER_ENABLED: "1", T3_AGENT: "builtin:openrouter", T3_SANDBOX: "off" },
  });
  configure(user.repo, { backlog: true, openDraftPr: true });
  const body = "It is wrong. <!-- HIDDEN -->";
  await user.hosted.createIssue({ title: "Sum<T> is\u200b wrong", body, author: "stranger" });
  await user.hosted.comment(1, `> ${body}\n\nConfirmed.`);

  expect(await user.json("maintainer tick")).toMatchObject({
    issues: [{ title: "Sum<T> is wrong", verdict: "easy", branch: null, status: "ready", offer: "plan" }],
    digest: "The maintainer has 1 plan: t3 maintainer list",
  });
  expect(user.model.requests[0].raw).toContain("Confirmed.");
  expect(user.model.requests[0].raw).not.toContain("HIDDEN");
  expect(user.told()).toEqual([expect.stringContaining("runs no command without a sandbox")]);
  expect(user.has("../home/ran")).toBe(false);
  await user.json("maintainer accept 1");
  expect(await user.codes("deliver T1", 3)).toEqual(["needs_sandbox"]);
  expect(writesTo(user.server)).toEqual([]);
});
