import { expect, test } from "vitest";
import { authorize, isAside, permissionModes, widens } from "../../src/core/permissions.js";

const policy = (mode, require_human_approval_to_merge) => ({ policy: { mode, require_human_approval_to_merge } });
const loosest = policy("auto", false);

test.each([
  ["read", {}, "allow allow allow"],
  ["work", {}, "allow allow allow"],
  ["steer", loosest, "allow deny deny"],
  ["decide", loosest, "allow deny deny"],
  ["configure", loosest, "allow deny deny"],
  ["push", loosest, "allow allow deny"],
  ["push", {}, "ask ask deny"],
  ["push", policy("interactive", false), "ask ask deny"],
  ["push", { ...loosest, sensitivePaths: ["AGENTS.md"] }, "ask ask deny"],
  ["push", { ...loosest, protectedBranch: true }, "deny deny deny"],
  ["push", { ...loosest, unlistedRemote: true }, "ask ask deny"],
  ["post", loosest, "ask ask deny"],
  ["merge", { ...loosest, untrustedAuthors: [] }, "allow allow deny"],
  ["merge", loosest, "ask ask deny"],
  ["merge", { ...loosest, untrustedAuthors: ["stranger"] }, "ask ask deny"],
  ["merge", { ...loosest, untrustedAuthors: [], fromStranger: true }, "ask ask deny"],
  ["merge", {}, "ask ask deny"],
  ["merge", { ...policy("auto", true), untrustedAuthors: [] }, "ask ask deny"],
  ["merge", { ...policy("interactive", false), untrustedAuthors: [] }, "ask ask deny"],
  ["tidy", {}, "allow allow deny"],
  ["tidy", { protectedBranch: true }, "deny deny deny"],
])("%s with %j: a person, the worker and an agent get %s", (action, target, answers) => {
  const actors = ["person", "worker", "agent"];
  expect(actors.map((actor) => authorize(actor, action, target).answer).join(" ")).toBe(answers);
});

const trusted = { ...loosest, untrustedAuthors: [] };
const immediate = (more) => ({ policy: { mode: "auto", on_behalf_post_mode: "immediate", ...more } });
const answering = (mustAsk) => ({ ...immediate({ require_human_approval_to_answer: mustAsk }), isAnswer: true });
const unaccepted = (mayOpenDraft) => ({ unaccepted: { mayOpenDraft } });

/** The answer, with words that its reason must hold, since that is all that a person is told. */
const verdict = (answer, words) => (words ? { answer, reason: expect.stringContaining(words) } : { answer });

test.each([
  ["steer", "pause"],
  ["decide", "approve"],
  ["configure", "settings"],
  ["widen", "permission_mode"],
  ["erase", "delete"],
])("only a person may %s", (action, words) => {
  expect(authorize("person", action)).toEqual(verdict("allow"));
  for (const actor of ["worker", "agent"]) expect(authorize(actor, action)).toEqual(verdict("deny", words));
});

test.each(["push", "merge", "post", "tidy"])("an agent may not %s, whatever the settings", (action) => {
  const target = { ...trusted, ...immediate({ require_human_approval_to_merge: false }) };
  expect(authorize("worker", action, target)).toEqual(verdict("allow"));
  expect(authorize("agent", action, target)).toEqual(verdict("deny", "agents do not write"));
});

// prettier-ignore
test.each([
  ["push", {}, "ask", "interactive"],
  ["push", { ...loosest, ...unaccepted(true) }, "allow"],
  ["push", { ...loosest, ...unaccepted(false) }, "deny", "not accepted"],
  ["push", { ...loosest, ...unaccepted(true), protectedBranch: true }, "deny", "protected branch"],
  ["push", { ...loosest, unlistedRemote: true }, "ask", "remote"],
  ["push", { ...loosest, sensitivePaths: ["AGENTS.md", "Makefile"] }, "ask", "AGENTS.md, Makefile"],
  ["push", { ...loosest, fromStranger: true }, "ask", "stranger"],
  ["merge", { ...trusted, ...unaccepted(true) }, "deny", "not accepted"],
  ["merge", { untrustedAuthors: [], policy: { mode: "auto" } }, "ask", "require_human_approval_to_merge"],
  ["merge", { ...trusted, fromStranger: true }, "ask", "cannot push"],
  ["merge", { ...loosest, untrustedAuthors: ["stranger", "reviewer"] }, "ask", "lacks stranger, reviewer"],
  ["merge", loosest, "ask", "lacks its author"],
  ["post", {}, "ask", "in your name"],
  ["post", immediate({ on_behalf_post_mode: "ask" }), "ask", "in your name"],
  ["post", immediate({ mode: "interactive" }), "ask", "interactive"],
  ["post", { ...immediate(), ...unaccepted(true) }, "ask", "in your name"],
  ["post", answering(true), "ask", "require_human_approval_to_answer"],
  ["post", answering(undefined), "ask", "require_human_approval_to_answer"],
  ["post", answering(false), "allow"],
  ["adopt", {}, "ask", "own suggestion"],
  ["adopt", { unasked: true }, "allow"],
  ["adopt", { unasked: true, fromStranger: true }, "ask", "stranger"],
  ["tidy", { protectedBranch: true }, "deny", "base branch"],
])("the worker's %s with %j gets %s", (action, target, answer, words) => {
  expect(authorize("worker", action, target)).toEqual(verdict(answer, words));
});

const use = (mode, effect, more, fromStranger) =>
  authorize("agent", "tool", { tool: { mode, effect, ...more }, fromStranger });

test.each([
  ["read-only", "allow allow deny deny"],
  ["workspace-write", "allow allow allow deny"],
  ["prompt", "allow allow ask ask"],
  ["allow", "allow allow allow allow"],
  ["danger-full-access", "allow allow allow allow"],
])("in the mode %s, reading, inspecting, writing and a shell get %s", (mode, answers) => {
  const effects = ["read", "inspect", "write", "shell"];
  const expected = answers.split(" ").map((answer) => verdict(answer, answer !== "allow" && `mode is ${mode}`));
  expect(effects.map((effect) => use(mode, effect))).toEqual(expected);
  for (const effect of effects) expect(use(mode, effect, { outside: true })).toEqual(verdict("deny", "outside"));
});

const unconfined = (unattended, declared) => ({ unconfined: { unattended, declared } });

// prettier-ignore
test.each([
  ["allow", "write", { protected: true }, false, "deny", "git's metadata"],
  ["danger-full-access", "write", { protected: true }, false, "allow"],
  ["allow", "shell", {}, true, "allow"],
  ["allow", "inspect", unconfined(false, true), true, "deny", "stranger"],
  ["danger-full-access", "shell", unconfined(false, true), true, "deny", "stranger"],
  ["allow", "shell", unconfined(true, false), false, "ask", "no sandbox"],
  ["allow", "shell", unconfined(true, true), false, "allow"],
  ["allow", "shell", unconfined(false, false), false, "allow"],
  ["read-only", "shell", unconfined(true, true), false, "deny", "read-only"],
])("in the mode %s, a %s with %j, for a stranger: %s, gets %s", (mode, effect, more, fromStranger, answer, words) => {
  expect(use(mode, effect, more, fromStranger)).toEqual(verdict(answer, words));
});

test("a call that nothing is known of is denied", () => {
  expect(authorize("person", "tool")).toEqual(verdict("deny", "nothing is known"));
});

test("only a post and a suggestion are approved aside from a delivery", () => {
  expect(["push", "merge", "post", "tool", "adopt"].filter(isAside)).toEqual(["post", "adopt"]);
});

test("a mode widens just those that forbid something that it permits", () => {
  const narrower = permissionModes.map((mode) => [mode, permissionModes.filter((other) => widens(mode, other))]);
  expect(Object.fromEntries(narrower)).toEqual({
    "read-only": [],
    "workspace-write": ["read-only", "prompt"],
    prompt: ["read-only", "workspace-write"],
    allow: ["read-only", "workspace-write", "prompt"],
    "danger-full-access": ["read-only", "workspace-write", "prompt", "allow"],
  });
});
