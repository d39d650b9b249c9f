// What the pages say, and offer to do, in the states that a smooth delivery never passes through.
import { expect, test } from "vitest";
import { requestApproval } from "../../src/store/approvals.js";
import { openClaim, settleClaim } from "../../src/store/claims.js";
import { checkedBranch, createMaintained } from "../maintainer/setup.js";
import { breakage } from "../support/world.js";
import { createWorkerWorld, held, HOUR, patience, planCosting } from "../worker/setup.js";
import { createStackWorld, server } from "../workspace/stack.js";
import { openDashboard } from "./setup.js";

test("a new user's pages say that there is nothing yet", async () => {
  const { text } = await openDashboard(await createWorkerWorld({ overlay: false }));
  expect(await text("/")).toMatch(/All clear.*Nothing is moving.*Nothing has happened yet/);
  expect(await text("/cost")).toContain("No agent has run in this period.");
  expect(await text("/claims")).toContain("No posts.");
  expect(await text("/system")).toMatch(/Nothing is wrong.*worker Start State stopped/);
});

test("approvals are paged, each leads to the next once decided, and one can be taken back", async () => {
  const world = await createWorkerWorld();
  await world.context.store.write(async (tx) => {
    for (let id = 1; id <= 21; id++) {
      const call = { action: "tool", target: `call ${id}`, summary: `Run step ${id}`, detail: `make step${id}` };
      await requestApproval(tx, { ticket_id: null, subject: `run ${id}`, commits: [], ...call });
    }
  });
  const { text, html, run } = await openDashboard(world);
  const listed = async (path) => (await html(path)).match(/href="\/approvals\/\d+"/g).length;
  expect([await listed("/"), await listed("/?page=2"), await listed("/?page=9")]).toEqual([20, 1, 1]);
  expect(await text("/")).toMatch(/21 things for you to decide(?!.*Previous).* Next /);
  expect(await text("/?page=2")).toMatch(/Approval Run step \d+ Previous In flight/);

  expect(await text("/approvals/1")).toMatch(/What you are asked make step1 .*Approve the call Deny It covers only/);
  await run("approvals approve", { id: 1 });
  expect(await text("/approvals/1")).toMatch(/Your decision approved .*Next approval Take it back/);
  expect(await html("/approvals/1")).toMatch(/class="button" href="\/approvals\/(?!1")\d+"/);
  await run("approvals deny", { id: 1 });
  expect(await text("/approvals/1")).toMatch(/Your decision denied(?!.*Take it back)/);
});

test("drift in a post is shown, filtered for and dismissed", async () => {
  const world = await createWorkerWorld();
  await world.json("ticket add ../ticket.md");
  await world.context.store.write(async (tx) => {
    for (const [sent, ticket_id, drift] of [
      ["Changed since.", 1, "edited"],
      ["Still there.", null, null],
    ]) {
      const post = { key: sent, kind: "comment", url: "https://forge.invalid/1", sent, overlay: "shop", ticket_id };
      await settleClaim(tx, await openClaim(tx, post), { ref: "1", seen: sent, drift, edited_to: null });
    }
  });
  world.skip(3 * HOUR);
  const { text, html, run } = await openDashboard(world);
  expect(await text("/claims")).toMatch(
    /Still there\. \S+ – 3h ago verified Changed since\. \S+ T1 3h ago edited Dismiss$/,
  );
  expect(await text("/claims?state=drift")).not.toContain("Still there");
  expect(await html("/claims?state=drift&limit=1")).toContain('href="/claims?state=drift&amp;limit=5"');
  expect(await html("/")).toContain('<span class="badge yellow">1 health issue');
  expect(await text("/system")).toMatch(/Health yellow .*Your comment has been edited/);

  await run("claims dismiss", { id: 1 });
  expect(await text("/claims")).toMatch(/edited$/);
  expect(await text("/system")).toContain("Nothing is wrong.");
});

test("a loop that keeps failing is red in the inbox until it is turned off", async () => {
  const world = await createWorkerWorld();
  const [{ name }] = await world.json("loop list");
  await world.json(`loop enable ${name}`);
  const errors = JSON.stringify([{ code: "no_token", message: "There is no token.", next: "Set one." }]);
  await world.context.store.write(({ db }) =>
    db.updateTable("loops").set({ errors, failures: 3 }).where("name", "=", name).execute(),
  );
  const { text, html, run } = await openDashboard(world);
  expect(await html("/")).toContain('<span class="badge red">1 health issue');
  expect(await text("/")).toContain(`The ${name} loop: There is no token. Set one.`);
  expect(await text("/system")).toMatch(new RegExp(`${name} There is no token. failed \\w+ – – Turn off`));

  await run("loop disable", { name });
  expect(await text("/system")).toMatch(new RegExp(`${name} There is no token. off \\w+ – – Turn on`));
  expect(await text("/")).not.toContain("health issue");
});

test("a ticket's page follows it from a run in progress, through a failure, to its end", async () => {
  const world = await createWorkerWorld({ env: { T3_MAX_ATTEMPTS: "1" } });
  world.agent.reply({ plan: held, code: [{ ...breakage, shell: "echo Working" }, { shell: "exit 1" }] });
  await world.queue();
  const { text, html, run, get } = await openDashboard(world);
  const worker = await world.startWorker();
  await world.untilCalls(1);
  expect(await text("/")).toMatch(/In flight Fix sum 1 T1 started running/);
  expect(await text("/tickets/T1")).toMatch(
    /Output of the plan run running It has said nothing yet.*Runs plan running/,
  );
  expect(await (await get("page/tickets/T1")).json()).toMatchObject({ busy: true });
  expect(await text("/system")).toMatch(/worker Stop State running Started /);

  world.release();
  await expect.poll(() => text("/tickets/T1"), patience).toMatch(/stopped Continue .* stopped: The agent command/);
  worker.kill();
  await worker.done;
  expect(await html("/tickets/T1")).toMatch(/<li class="red">\s*<p class="text">[^<]*check/i);
  expect(await text("/tickets/T1?run=2&lines=1")).toMatch(/Show earlier lines Working/);
  expect(await text("/board")).toMatch(/Fix sum 1 stuck/);

  await run("ticket cancel", { ticket: "T1" });
  expect(await html("/tickets/T1")).not.toMatch(/data-run="(deliver|ticket \w+)"/);
});

test("a ticket that waits for a limit says which, and what to do", async () => {
  const world = await createWorkerWorld({ env: { T3_MAX_DAY_USD: "1" } });
  world.agent.reply({ plan: planCosting(2) });
  const { waiting } = await world.json("deliver ../ticket.md", 4);
  const { html, text } = await openDashboard(world);
  expect(waiting.kind).toBe("limit");
  expect(await html("/tickets/T1")).toContain('class="notice yellow"');
  expect(await text("/tickets/T1")).toContain("max_day_usd");
});

test("a ticket's services are started and stopped from its page", async () => {
  const world = await createStackWorld({ overlay: { services: { web: server } } });
  const { url } = await world.open("Fix the sum", "--no-start");
  const { text, run } = await openDashboard(world);
  expect(await text("/tickets/T1")).toContain("Services Start web stopped");
  await run("worktree start", { ticket: "T1" });
  expect(await text("/tickets/T1")).toContain(`Services Stop web running ${url}`);
});

test("the maintainer's branch is offered with its diff", async () => {
  const world = await createMaintained();
  await world.file();
  world.agent.reply(checkedBranch);
  await world.tick();
  const { text } = await openDashboard(world);
  expect(await text("/offers/T1")).toMatch(/sum\.txt .*-wrong 1 \+right.*Accept the branch Reject/);
});

test("an earlier version of a prompt is tried, and offered to be restored", async () => {
  const world = await createWorkerWorld();
  await world.json("prompts save notes 'Notes on {{tag}} for {{readers=users}}.'");
  await world.json("prompts save notes 'Just notes.'");
  world.skip(5 * HOUR);
  const { text, html } = await openDashboard(world, { line: "admin --overlay shop" });
  expect(await text("/prompts")).toContain("notes – 2 5h ago");
  expect(await text("/prompts/notes")).toMatch(/Save a new version Changed from version 1 .*\+Just notes\./);
  expect(await text("/prompts/notes?version=1")).toMatch(/Restore as a new version.*Notes on \{\{tag\}\} for users\./);
  expect(await text("/prompts/notes?version=1&arg.tag=v2")).toContain("Notes on v2 for users.");
  expect(await html("/prompts/notes?version=1")).toContain('name="version" value="1"');
  expect(await text("/settings")).toContain("A change here is for the overlay shop.");
});
