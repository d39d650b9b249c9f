import { describe, expect, test } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";
import { chooseLogin, withSwitches } from "../../src/adapters/runner/claude/login.js";
import { createClaudeRunner } from "../../src/adapters/runner/claude/runner.js";
import { createScratch, writeFiles } from "../support/scratch.js";

const key = { ANTHROPIC_API_KEY: "key" };
const oauth = { CLAUDE_CODE_OAUTH_TOKEN: "oauth" };
const token = { ANTHROPIC_AUTH_TOKEN: "token" };
const gateway = { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" };

test.each([
  ["auto", key, "subscription", {}, "your Claude subscription"],
  ["auto", key, undefined, key, "the API key in ANTHROPIC_API_KEY"],
  ["auto", key, "api_key", key, "the API key in ANTHROPIC_API_KEY"],
  ["auto", {}, "api_key", {}, "your Anthropic Console account"],
  ["auto", { ...key, ...oauth }, "subscription", oauth, "the Claude subscription in CLAUDE_CODE_OAUTH_TOKEN"],
  ["auto", token, "subscription", {}, "your Claude subscription"],
  ["auto", { ...token, ...gateway, ...key }, "subscription", token, "the account of ANTHROPIC_AUTH_TOKEN"],
  ["subscription", { ...token, ...gateway }, "subscription", {}, "your Claude subscription"],
  ["api_key", { ...key, ...oauth }, "subscription", key, "the API key in ANTHROPIC_API_KEY"],
])("%s with %j and a saved %s passes on only %j", (choice, userEnv, saved, env, payer) => {
  const lane = payer.includes("subscription") ? "subscription" : "metered";
  expect(chooseLogin(choice, userEnv, saved)).toEqual({ env, payer: { name: payer, id: expect.any(String), lane } });
});

test.each([
  ["auto", { ANTHROPIC_API_KEY: "" }, undefined],
  ["subscription", key, "api_key"],
  ["api_key", oauth, "subscription"],
])("%s with %j and a saved %s is not logged in", (choice, userEnv, saved) => {
  const problems = [expect.objectContaining({ code: "agent_not_logged_in" })];
  expect(() => chooseLogin(choice, userEnv, saved)).toThrow(expect.objectContaining({ problems }));
});

test("the user's switches pass through, and no login or token does from either side", () => {
  const switches = { ...gateway, CLAUDE_CONFIG_DIR: "/config", DISABLE_TELEMETRY: "1" };
  const userEnv = { ...switches, ...key, ...oauth, ...token, GH_TOKEN: "forge", CLAUDECODE: "1" };
  expect(withSwitches({ PATH: "/bin", ...key }, userEnv)).toEqual({
    PATH: "/bin",
    ...switches,
    DISABLE_AUTOUPDATER: "1",
  });
});

describe("probe, with a broken installation", () => {
  const script = (body) => `#!/bin/sh\n${body}\n`;
  const claude = script('echo "10.0.0 (Claude Code)"');

  function probe(programs) {
    const { bin, env } = createScratch();
    writeFiles(bin, programs);
    const userEnv = { ...env, ...key, PATH: bin };
    return createClaudeRunner({ model: undefined, login: "auto", userEnv }, processes).probe();
  }

  const problem = (code, next) => ({ problems: [{ code, next: expect.stringContaining(next) }] });

  test.each([
    ["no program", {}, problem("agent_missing", "npm install -g")],
    ["a program that does not run", { claude: script("exit 1") }, problem("agent_missing", "npm install -g")],
    ["an old version", { claude: script("echo 2.1.99") }, problem("agent_outdated", "claude update")],
    ["no login status", { claude, bwrap: script(""), socat: script("") }, problem("agent_failed", "claude doctor")],
  ])("explains %s", async (_, programs, expected) => {
    await expect(probe(programs)).rejects.toMatchObject(expected);
  });

  test.runIf(process.platform === "linux").each([
    ["no bubblewrap", { socat: script("") }, "apt install bubblewrap socat"],
    ["no socat", { bwrap: script("") }, "apt install bubblewrap socat"],
    ["a bubblewrap that may not start", { bwrap: script("exit 1"), socat: script("") }, "user namespaces"],
  ])("explains %s", async (_, programs, next) => {
    await expect(probe({ claude, ...programs })).rejects.toMatchObject(problem("sandbox_unavailable", next));
  });
});
