import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cleared, fakeSecret, unattended, writes } from "../merge/stage.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix, sampleProject, untilReviewed } from "../support/world.js";

const asAgent = { env: { CLAUDECODE: "1" } };

/** Commits in the ticket's worktree, as a person who then checks and reviews the work. */
async function reviewedByHand(world, files) {
  await world.json("workspace ticket ../ticket.md");
  const path = await world.worktree();
  world.commit(path, files);
  await world.json("ticket transition T1 reconcile_reviewed");
  return path;
}

test("pr create lists every rule that the change breaks, and then opens one pull request", async () => {
  const files = { ...sampleProject, ".github/pull_request_template.md": "## Why\n\n- [ ] Tested\n" };
  const world = await createWorld({ remote: "github", files, overlay: false });
  const gates = { migrations: "git diff --quiet $T3_BASE_SHA $T3_HEAD_SHA -- sum.txt || ls migration.sql 2>/dev/null" };
  const repo = { ...world.repo.config, pull_request: { title_pattern: "^fix: ", body_pattern: "^Risk:", gates } };
  const validate = '({ title, files }) => (title.endsWith(".") ? [`No full stop, even for ${files}.`] : [])';
  writeFiles(world.dir, {
    "shop.ts": `export default { name: "shop", repos: [${JSON.stringify(repo)}], validate_pull_request: ${validate} };`,
  });
  await world.json("overlay add ../shop.ts");
  const path = await reviewedByHand(world, fix.files);
  expect(await world.transcript("pr create T1 --title Sums.")).toMatchInlineSnapshot(`
    "$ t3 pr create T1 --title Sums.
    ! refused: The title "Sums." does not match /^fix: /.
    ! next: Put that right, then run t3 pr create T1, which takes --title and --body.
    ! refused: The description does not match /^Risk:/.
    ! next: Put that right, then run t3 pr create T1, which takes --title and --body.
    ! refused: No full stop, even for sum.txt.
    ! next: Put that right, then run t3 pr create T1, which takes --title and --body.
    ! refused: The migrations gate refused. In app, git diff --quiet $T3_BASE_SHA $T3_HEAD_SHA -- sum.txt || ls migration.sql 2>/dev/null failed:

    ! Exit code 2.
    ! next: Put that right, then run t3 pr create T1, which takes --title and --body.
    [exit 3]"
  `);

  const create = "pr create T1 --title 'fix: the sum' --body 'Risk: low'";
  writeFiles(path, { "migration.sql": "" });
  expect(await world.codes(create, 3)).toEqual(["uncommitted_changes"]);
  world.commit(path, {});
  expect(await world.codes(create, 3)).toEqual(["missing_evidence"]);
  await world.json("ticket transition T1 reconcile_reviewed");
  expect(await world.codes(`${create} --body 'Risk: ${fakeSecret()}'`, 3)).toEqual(["gate_refused"]);
  expect(writes(world)).toEqual([]);

  await world.json(`${create} --draft`, 0);
  const sent = writes(world).length;
  await world.json(create, 0, { env: { T3_MODE: "interactive" } });
  expect([writes(world).length, world.hosted.state.pulls]).toMatchObject([
    sent,
    [{ title: "fix: the sum", draft: true }],
  ]);
});

test("pr create checks commits that were made by hand, and names each step that is left", async () => {
  const world = await createWorld({ remote: "github" });
  const cwd = (await world.json("workspace ticket ../ticket.md")).worktrees[0].path;
  const refusal = async () => (await world.json("pr create", 3, { cwd })).problems[0];
  expect((await refusal()).next).toBe("Commit in its worktree, or run t3 deliver T1");
  world.commit(cwd, { "sum.txt": "broken\n" });
  expect((await refusal()).code).toBe("checks_failed");

  for (const text of ["right\n", "right, because\n"]) {
    const sent = writes(world).length;
    const head = world.commit(cwd, { "sum.txt": text });
    expect([(await refusal()).next, writes(world).length]).toEqual(["t3 review T1", sent]);
    world.agent.reply({ review: {} });
    await world.json("review", 0, { cwd });
    expect(await world.json("pr create", 0, { cwd })).toMatchObject({ state: "shipped", pull_requests: [{ head }] });
    await world.json("ticket clear", 0, { cwd });
  }
  expect(await world.json("ticket show", 0, { cwd })).toMatchObject({ state: "in_review" });
});

test("the agent is told the rules, and is sent back until it keeps them", async () => {
  const files = { ...sampleProject, ".github/pull_request_template.md": "## Why\n\n- [ ] Tested\n" };
  const overlay = { commit_pattern: "^fix:", pull_request: { title_pattern: "^fix:" } };
  const world = await createWorld({ remote: "github", files, overlay });
  const summary = "Thanks @reviewer. This closes #9.";
  const code = [
    fix,
    { result: { summary, commit_message: "fix: add up" } },
    { result: { summary, title: "fix: the sum" } },
  ];
  world.agent.reply({ ...untilReviewed, code });
  await world.json("deliver ../ticket.md --until pr");
  const prompts = world.agent.calls("code").map(({ prompt }) => prompt);
  expect(prompts[0]).toMatch(/`commit_message` must match[^]*`title` that matches[^]*## Why/);
  expect(prompts[1]).toContain("the commit message does not match /^fix:/");
  expect(prompts[2]).toContain('The title "Fix the sum" does not match /^fix:/.');
  const [{ title, body, head }] = await world.hosted.pulls();
  expect([title, world.git(world.repo.path, "log", "--format=%s", `main..${head}`)]).toEqual([
    "fix: the sum",
    "fix: add up",
  ]);
  expect(body.replaceAll("\u2060", "·")).toMatchInlineSnapshot(`
    "Thanks @·reviewer. This c·loses #9.

    ## Why

    - [ ] Tested

    Checked with \`sh check.sh\`."
  `);
});

test("new words reach a pull request that is under way, until a person edits it on the forge", async () => {
  const world = await cleared();
  await world.json("pr create T1 --title Better");
  expect(await world.hosted.pulls()).toMatchObject([{ title: "Better" }]);
  expect((await world.json("deliver T1", 4)).waiting).toMatchObject({ kind: "approval", id: 1 });
  world.hosted.state.item(1).body = "Written by hand.";
  await world.json("pr create T1 --body Overwritten", 0, asAgent);
  expect(await world.hosted.pulls()).toMatchObject([{ body: "Written by hand." }]);
});

test("in interactive mode, an approval covers the words that were shown and no others", async () => {
  const world = await createWorld({ remote: "github", env: { T3_MODE: "interactive" } });
  await reviewedByHand(world, fix.files);
  await world.json("pr create T1 --body Harmless", 4, asAgent);
  await world.json("approvals approve 1");
  expect((await world.json("pr create T1 --body Different", 4, asAgent)).waiting.id).toBe(2);
  expect(writes(world)).toEqual([]);
  await world.json("approvals approve 2");
  await world.json("pr create T1", 0, asAgent);
  expect(await world.hosted.pulls()).toMatchObject([{ body: expect.stringMatching(/^Different/) }]);
});

test("a change to what users see needs an end-to-end run that passes and takes a screenshot", async () => {
  const world = await createWorld({ overlay: false });
  const serve = `node -e "http.createServer((_, reply) => reply.end()).listen(process.env.PORT, '127.0.0.1')"`;
  const repo = { ...world.repo.config, services: { web: { run: serve } }, pull_request: { visual_qa: ["**/*.css"] } };
  await world.useOverlay({ name: "shop", repos: [repo], e2e: { runner: "project", command: "sh ~/e2e.sh" } });
  await reviewedByHand(world, { "ui/page.css": "a {}\n" });
  async function createWith(script) {
    writeFiles(world.home, { "e2e.sh": script });
    const { json } = await world.run("pr create T1 --json");
    return json.problems?.[0].message ?? json.state;
  }
  try {
    expect(await createWith("echo The button is gone; exit 1")).toMatch(/tests failed:\s+The button is gone/);
    expect(await createWith("true")).toContain("took no screenshot");
    expect(await createWith('mkdir "$T3_E2E_ARTIFACTS"; touch "$T3_E2E_ARTIFACTS/home.png"')).toBe("shipped");
    await world.json("deliver T1", 4);
    expect((await world.json("approvals show 1")).detail).toMatch(/Screenshots:\n.*home\.png/);
  } finally {
    await world.json("worktree stop T1");
  }
});

test("commits and merges follow the overlay's identity and branch pattern, and the user's signing key", async () => {
  const world = await createWorld({ remote: "path", overlay: false, env: unattended });
  const identity = { name: "Work", email: "work@example.invalid" };
  const repos = [{ ...world.repo.config, merge_method: "merge" }];
  await world.useOverlay({ name: "shop", identity, branch: "fix/${ticket.name}_${ticket.slug}", repos });
  const key = join(world.home, "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key], { env: world.env });
  writeFiles(world.home, { signers: `${identity.email} ${readFileSync(`${key}.pub`, "utf8")}` });
  world.agent.reply(untilReviewed);
  await world.json("deliver ../ticket.md --until plan");
  await world.repo.push("main", { "other.txt": "Other\n" });
  const signing = {
    "commit.gpgSign": "true",
    "gpg.format": "ssh",
    "user.signingKey": key,
    "gpg.ssh.allowedSignersFile": join(world.home, "signers"),
  };
  for (const entry of Object.entries(signing)) world.git(world.home, "config", "--global", ...entry);

  await world.json("deliver T1");
  expect(world.git(world.repo.bare, "log", "--format=%G? %ae %ce %s").split("\n").sort()).toMatchInlineSnapshot(`
    [
      "G work@example.invalid work@example.invalid Fix the sum",
      "G work@example.invalid work@example.invalid Fix the sum",
      "G work@example.invalid work@example.invalid Merge main into fix/T1_fix-the-sum",
      "N test@example.invalid test@example.invalid Change it from elsewhere",
      "N test@example.invalid test@example.invalid Start the project",
    ]
  `);
});
