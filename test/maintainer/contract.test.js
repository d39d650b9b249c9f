import { expect, test } from "vitest";
import { authorize } from "../../src/core/permissions.js";
import { fix } from "../support/world.js";
import { unattended } from "../worker/setup.js";
import { checkedBranch, createMaintained, easy, writesTo } from "./setup.js";

const asAgent = { env: { CLAUDECODE: "1" } };

/** An easy issue as the maintainer leaves it, for a user who has opened every gate that can be opened. */
async function leftReady(config, remote) {
  const world = await createMaintained({ config, remote, env: { ...unattended, T3_AUTONOMY: "full" } });
  await world.file("The sum is wrong", { assignees: ["owner"] });
  world.agent.reply(checkedBranch);
  await world.tick();
  return world;
}

test("the permission function lets unaccepted work do nothing outward, whoever asks", () => {
  const policy = { mode: "auto", require_human_approval_to_merge: false, on_behalf_post_mode: "immediate" };
  for (const actor of ["person", "worker"]) {
    const answers = (unaccepted) =>
      ["push", "merge", "post"].map(
        (action) => authorize(actor, action, { policy, unaccepted, untrustedAuthors: [] }).answer,
      );
    expect(answers(undefined)).toEqual(["allow", "allow", "allow"]);
    expect(answers({ mayOpenDraft: false })).toEqual(["deny", "deny", "ask"]);
    expect(answers({ mayOpenDraft: true })).toEqual(["allow", "deny", "ask"]);
  }
});

test("no command carries an unaccepted branch off the machine", async () => {
  const world = await leftReady({});
  const inWorktree = { cwd: await world.worktree(), ...asAgent };

  expect(await world.codes("deliver T1", 3)).toEqual(["not_accepted"]);
  expect(await world.codes("deliver 1 --feedback More", 3)).toEqual(["not_accepted"]);
  expect(await world.codes("pr create T1", 3)).toEqual(["not_permitted"]);
  expect(await world.codes("ticket transition T1 ship", 3)).toEqual(["not_permitted"]);
  expect(await world.codes("push", 3, inWorktree)).toEqual(["not_permitted"]);
  await world.json("ticket merge T1", 3);
  for (const verb of ["accept", "reject", "retriage", "work"]) await world.json(`maintainer ${verb} 1`, 3, asAgent);
  await world.json("recover --apply");

  expect(writesTo(world.server)).toEqual([]);
  expect(await world.json("maintainer list")).toMatchObject([{ state: "reviewed", offer: "branch" }]);
});

test("nothing takes a draft further, even once somebody has marked it ready, until it is accepted", async () => {
  const world = await leftReady({ openDraftPr: true });
  const pull = world.hosted.state.pull(2);
  expect(pull).toMatchObject({ draft: true, branch: "t3x/issue-1" });
  world.hosted.state.change(pull, { draft: false });
  await world.repo.push("main", { "other.txt": "other\n" });
  await world.hosted.commentOnPull(2, "Please rename it.", "stranger");
  const { head } = pull;
  const written = writesTo(world.server);

  expect(await world.json("pr sweep")).toMatchObject({ tickets: [{ outcome: "skipped" }] });
  await world.json(`pr adopt ${world.hosted.state.webUrlOf(pull)}`);
  await world.json("ticket merge T1", 3);
  await world.json("config set pick_up_assigned true");
  await world.work();
  await world.json("recover --apply");

  expect(writesTo(world.server)).toEqual(written);
  expect(world.git(await world.worktree(), "rev-parse", "HEAD")).toBe(head);
  expect(await world.states()).toEqual(["shipped"]);

  await world.json("maintainer accept 1");
  expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
});

test("accepting a draft marks it ready, and rejecting one closes it", async () => {
  const world = await leftReady({ openDraftPr: true }, "gitlab");
  await world.file("Another");
  world.agent.reply(checkedBranch);
  await world.tick();

  await world.json("maintainer accept 1");
  await world.json("maintainer reject 2");

  expect(await world.hosted.pulls()).toMatchObject([
    { state: "open", title: expect.not.stringContaining("Draft") },
    { state: "closed", title: expect.stringContaining("Draft") },
  ]);
});

test("the file in the user's checkout rules the work in hand, and the branch's copy rules nothing", async () => {
  const world = await createMaintained({ config: { openDraftPr: true } });
  await world.file();
  const userTurnsItOff = `echo '{"enabled": false}' >${world.repo.path}/.t3x/maintainer.json`;
  const code = { files: { ...fix.files, ".t3x/maintainer.json": '{"openDraftPr": true}' } };
  world.agent.reply({ triage: { ...easy, shell: userTurnsItOff }, code, review: {} });

  expect((await world.tick()).issues).toMatchObject([
    { status: "stuck", activity: expect.stringContaining("enabled") },
  ]);
  expect(world.agent.phases()).toEqual(["triage"]);
  world.configure({});
  expect((await world.tick()).issues).toMatchObject([{ state: "reviewed", status: "ready" }]);
  expect(writesTo(world.server)).toEqual([]);
});
