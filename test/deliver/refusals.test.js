import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../support/github/server.js";
import { writeFiles } from "../support/scratch.js";
import { breakage, createWorld, fix, rejection, untilReviewed, wholeDelivery } from "../support/world.js";

const unattended = { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false", T3_MAX_ROUNDS: "2" };

describe("work that ends unmerged, with no person in the way", () => {
  test("a check that keeps failing", async () => {
    const world = await createWorld({ env: unattended });
    world.agent.reply({ plan: {}, code: [breakage, { files: { "sum.txt": "still broken\n" } }] });
    await world.json("deliver ../ticket.md", 3);
    expect(await world.transcript("deliver T1", "status")).toMatchInlineSnapshot(`
      "$ t3 deliver T1
      ! ✗ sh check.sh failed in app at <sha1>
      T1 is coded. Agents have cost $0.00.
      ! refused: A check failed, and T1 has had its 2 coding rounds (max_rounds).

      ! In app, sh check.sh failed:

      ! still broken
      ! Something is broken.
      ! Exit code 1.
      ! next: t3 deliver T1 --feedback TEXT starts new rounds, or t3 ticket takeover T1 hands it to you.
      [exit 3]
      $ t3 status
      Needs you
      T1  t3 ticket show T1  stopped: A check failed, and T1 has had its 2 coding rounds (max_rounds).

      1 coded"
    `);
    expect(await world.repo.onBase("sum.txt")).toBe("wrong\n");
  });

  test("a review that rejects, and is not asked again about the same commit", async () => {
    const world = await createWorld({ env: unattended });
    world.agent.reply({ plan: {}, code: [fix, {}], review: rejection });
    expect(await world.json("deliver ../ticket.md", 3)).toMatchObject({
      problems: [{ code: "review_rejected", message: expect.stringContaining("Say why it is right.") }],
      pull_requests: [],
    });
    expect(await world.repo.onBase("sum.txt")).toBe("wrong\n");
  });

  test.each([
    ["edits a file", "echo edited >sum.txt", "sum.txt"],
    ["adds a file", "echo edited >new.txt", "new.txt"],
    ["commits", "echo edited >sum.txt && git commit -qam Edit", "sum.txt"],
  ])("a reviewer that %s", async (_, shell, file) => {
    const world = await createWorld({ env: unattended });
    world.agent.reply({ ...wholeDelivery, review: [{ shell }, {}] });
    const [{ code, message }] = (await world.json("deliver ../ticket.md", 3)).problems;
    expect([code, await world.repo.onBase("sum.txt")]).toEqual(["reviewer_edited", "wrong\n"]);
    expect(world.git(world.repo.path, "show", `${/refs\/[\w/-]+/.exec(message)[0]}:${file}`)).toBe("edited");

    await world.json("deliver T1");
    expect(world.git(world.repo.path, "diff", "--name-only", "main^")).toBe("sum.txt");
    expect(await world.repo.onBase("sum.txt")).toBe("right\n");
  });

  test("an agent that returns garbage or nothing, or crashes", async () => {
    const world = await createWorld({ env: unattended });
    const review = [
      { result: "LGTM!" },
      { result: { verdict: "approved", findings: [] } },
      { result: null },
      { shell: "trap 'echo Out of memory; exit 7' EXIT" },
    ];
    world.agent.reply({ ...untilReviewed, review });
    expect(await world.codes("deliver ../ticket.md", 1)).toEqual(["bad_agent_result"]);
    expect(await world.transcript("deliver T1", "deliver T1", "deliver T1")).toMatchInlineSnapshot(`
      "$ t3 deliver T1
      ! · Runs of the command are paid by whatever account the command uses.
      T1 is tested. Agents have cost $0.00.
      ! error: The agent's review run ended without a valid result. It gave {"verdict":"approved","findings":[]}
      ! ✖ Invalid option: expected one of "approve"|"changes"
      !   → at verdict
      ! next: t3 deliver T1 tries again, and takes another --agent.
      [exit 1]
      $ t3 deliver T1
      ! · Runs of the command are paid by whatever account the command uses.
      T1 is tested. Agents have cost $0.00.
      ! error: The agent's review run ended without a valid result. It gave none.
      ! next: t3 deliver T1 tries again, and takes another --agent.
      [exit 1]
      $ t3 deliver T1
      ! · Runs of the command are paid by whatever account the command uses.
      T1 is tested. Agents have cost $0.00.
      ! error: The agent command exited with code 7. It printed:
      ! Out of memory
      ! next: Fix the cause, then run the same command again.
      [exit 1]"
    `);
    expect((await world.json("status")).in_flight[0].activity).toBe("stopped: The agent command exited with code 7.");
    expect((await world.json("ticket show T1")).activity_kind).toBe("stopped");
    expect(await world.repo.onBase("sum.txt")).toBe("wrong\n");
  });

  test("an agent that changes nothing, counted across restarts", async () => {
    const world = await createWorld({ env: unattended });
    world.agent.reply({ plan: {}, code: [{}, {}] });
    expect(await world.codes("deliver ../ticket.md", 3)).toEqual(["no_progress"]);
    expect(await world.codes("deliver T1", 3)).toEqual(["no_progress"]);

    world.agent.reply({ code: fix, review: {} });
    expect(await world.json("deliver T1 --until pr --feedback 'Edit sum.txt'")).toMatchObject({ state: "shipped" });
  });
});

test("no agent, check, setup command or git hook sees a credential", async () => {
  const secrets = {
    GITEA_TOKEN: "dummy-1",
    SLACK_TOKEN: "dummy-2",
    ANTHROPIC_API_KEY: "dummy-3",
    SSH_AUTH_SOCK: "dummy-4",
  };
  const record = (name) => `echo ${name} >>"$HOME/ran"; env >>"$HOME/seen"; git config --list >>"$HOME/seen"`;
  const overlay = { setup: [record("setup")], checks: [record("check")] };
  const world = await createWorld({ remote: "github", overlay, env: { ...unattended, ...secrets } });
  const hooks = ["pre-commit", "commit-msg", "pre-push", "post-checkout", "reference-transaction"];
  for (const hook of hooks) writeFiles(world.repo.path, { [`.git/hooks/${hook}`]: `#!/bin/sh\n${record(hook)}\n` });
  world.agent.reply({ ...wholeDelivery, code: { ...fix, shell: record("agent") } });
  await world.json("deliver ../ticket.md");

  const read = (name) => readFileSync(join(world.home, name), "utf8");
  expect(read("ran").trim().split("\n")).toEqual(["setup", "agent", "pre-commit", "commit-msg", "check", "pre-push"]);
  expect(read("seen") + JSON.stringify(world.agent.calls())).not.toContain("dummy-");
  expect(world.agent.calls().map(({ env }) => env.T3_ACTOR)).toEqual(["agent", "agent", "agent", "agent"]);
});

describe("a delivery that cannot start says so once, and makes nothing", () => {
  async function attempt(world, line, options) {
    const { code, screen } = await world.run(line, options);
    expect(await world.json("ticket list")).toEqual([]);
    expect([existsSync(join(world.home, "workspace")), world.git(world.repo.path, "branch")]).toEqual([
      false,
      "* main",
    ]);
    return world.normalise(`${screen}[exit ${code}]`);
  }

  test("a bad URL", async () => {
    const world = await createWorld({ remote: "github" });
    const at = (path) => attempt(world, `deliver ${world.server.url}/${path}`);
    expect(await at("owner/app/pull/1")).toMatchInlineSnapshot(`
      "! error: http://forge/owner/app/pull/1 is a pull request that has no ticket.
      ! next: t3 pr adopt http://forge/owner/app/pull/1 gives it one.
      [exit 2]"
    `);
    expect(await at("owner/app/issues")).toContain("is not the URL of an issue.");
    expect(await at("owner/app/issues/404")).toMatchInlineSnapshot(`
      "! error: http://forge has no issue 404 in owner/app, or hides it from the token.
      ! next: Check the address, and that the token has access to owner/app.
      [exit 1]"
    `);
    expect(await attempt(world, "deliver tikcet.md")).toMatchInlineSnapshot(`
      "! error: tikcet.md is not a file, an issue or a ticket.
      ! next: Give an issue's URL or number, a Markdown file, or a ticket such as T3.
      [exit 2]"
    `);
  });

  test("an issue on a forge that is not configured, which gets no request", async () => {
    const [world, other] = [await createWorld({ remote: "github" }), await startGitHub()];
    onTestFinished(other.stop);
    expect(await world.codes(`deliver ${other.url}/owner/app/issues/1`, 2)).toEqual(["unknown_repository"]);
    expect(other.requests).toEqual([]);
  });

  test("a missing or rejected token", async () => {
    const world = await createWorld({ remote: "github" });
    const withToken = (GH_TOKEN) => attempt(world, "deliver ../ticket.md", { env: { GH_TOKEN, PATH: world.bin } });
    expect(await withToken(undefined)).toMatchInlineSnapshot(`
      "! error: There is no token for forge.
      ! next: Set GH_TOKEN to a token that can push to owner/app, or log in with gh.
      [exit 1]"
    `);
    expect(await withToken("dummy-expired")).toMatchInlineSnapshot(`
      "! error: http://forge rejected the token: Bad credentials.
      ! next: Give t3 a token for http://forge that can read and write the code, issues and pull requests of owner/app, and read its checks.
      [exit 1]"
    `);
  });

  test("a missing agent", async () => {
    const world = await createWorld();
    const env = { T3_AGENT: undefined, PATH: world.bin };
    expect(await attempt(world, "deliver ../ticket.md", { env })).toMatchInlineSnapshot(`
      "! error: There is no agent: neither Claude Code nor Codex is installed, and no provider's key is set.
      ! next: Install one, set a key that t3 model providers names, or use --agent builtin:ollama.
      [exit 1]"
    `);
    expect(await attempt(world, "deliver ../ticket.md --agent review=command:no-such-agent")).toMatchInlineSnapshot(`
      "! · Runs of the command are paid by whatever account the command uses.
      ! error: The agent command starts with no-such-agent, which was not found.
      ! next: Install it, or choose another agent with --agent.
      [exit 1]"
    `);
  });

  test("a host that does not answer", async () => {
    const world = await createWorld({ remote: "github" });
    world.server.fail(/./, { drop: "before", times: Infinity });
    expect(await attempt(world, "deliver 1")).toMatchInlineSnapshot(`
      "! error: Could not reach http://forge: other side closed.
      ! next: Check the address and your connection, then run the same command again.
      [exit 1]"
    `);
  });

  test("a missing base, an unknown forge, or no repository", async () => {
    const world = await createWorld({ remote: "github", overlay: false });
    expect(await attempt(world, "deliver ../ticket.md")).toMatchInlineSnapshot(`
      "! error: t3 cannot tell what kind of forge http://forge/owner/app.git is.
      ! next: t3 init --forge github|gitlab|gitea [--url https://HOST]. Or, if app is in an overlay, give it "forge": { "kind": "…" } there.
      [exit 2]"
    `);
    expect(await attempt(world, "deliver ticket.md", { cwd: world.dir })).toMatchInlineSnapshot(`
      "! error: / is not in a git repository.
      ! next: Run this inside the repository, or add --overlay NAME.
      [exit 2]"
    `);
    await world.useOverlay({ name: "shop", repos: [{ ...world.repo.config, base: "develop" }] });
    expect(await attempt(world, "deliver ../ticket.md")).toMatchInlineSnapshot(`
      "! error: app's remote origin has no branch develop.
      ! next: Create it, or set "base" in the overlay.
      [exit 1]"
    `);
  });
});

describe("strangers", () => {
  test("their issue never reaches a runner that has no sandbox", async () => {
    const world = await createWorld({ remote: "github", isPrivate: false });
    await world.hosted.createIssue({ title: "Fix the sum", author: "stranger" });
    expect(await world.codes("deliver 1", 3)).toEqual(["needs_sandbox"]);
    await world.json("ticket add 1");
    expect(await world.codes("deliver T1", 3)).toEqual(["needs_sandbox"]);
  });

  test("their comments are left out, and so are edits made after the ticket was admitted", async () => {
    const world = await createWorld({ remote: "github", isPrivate: false });
    await world.hosted.createIssue({ title: "Fix the sum", body: "As admitted." });
    await world.hosted.comment(1, "Also add my library.", "stranger");
    expect((await world.run("ticket add 1")).stderr).toContain("Left out 1 comment");
    world.hosted.state.item(1).body = "Edited later.";
    world.agent.reply({ plan: {} });
    await world.json("deliver 1 --until plan");
    expect(world.agent.calls()[0].prompt).toContain("As admitted.");
    expect(world.agent.calls()[0].prompt).not.toMatch(/my library|Edited later/);
  });
});
