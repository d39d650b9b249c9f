import { join } from "node:path";
import { expect, test } from "vitest";
import { createLocalForge } from "../../src/adapters/forge/local.js";
import { createGit } from "../../src/adapters/git/git.js";
import { processes } from "../../src/adapters/process/processes.js";
import { recordEvidence } from "../../src/store/evidence.js";
import { localForgeRecords } from "../../src/store/local-pulls.js";
import { forgeContract, openProject } from "../support/forge-contract.js";
import { openTestStore } from "../support/store.js";

async function connect(scratch, path) {
  const pushUrl = join(scratch.dir, "remote.git");
  scratch.git(path, "clone", "--quiet", "--bare", ".", pushUrl);
  const { store, ticket } = await openTestStore(scratch);
  const repository = createGit(processes, scratch.env, new AbortController().signal).repository(pushUrl);
  const setCheck = (head, _name, state, detail) =>
    store.write((tx) =>
      recordEvidence(tx, { ticket_id: ticket.id, repo: "app", head }, "checks", {
        passed: state === "passed",
        message: state,
        detail,
      }),
    );
  const records = localForgeRecords(store, pushUrl);
  return { forge: createLocalForge("app", repository, records), records, remote: { pushUrl, setCheck } };
}

forgeContract(connect);

test("a branch that was merged with git counts as merged", async () => {
  const { forge, remote, openPull, git } = await openProject(connect);
  const { number, head } = await openPull();
  await git("push", remote.pushUrl, `${head}:main`);
  expect(await forge.readPull(number)).toMatchObject({ state: "merged", head });
});

test("a merge counts once the base has moved, even if t3 died before recording it", async () => {
  const { forge, records, openPull, merge } = await openProject(connect);
  const pull = await openPull();
  await merge(pull);
  await records.update(pull.number, { state: "open" });
  expect(await forge.readPull(pull.number)).toMatchObject({ state: "merged", head: pull.head });
});

test("a rebase onto a base that has moved is blocked, and the base stays as it is", async () => {
  const { openPull, push, merge, fetchBase } = await openProject(connect);
  const pull = await openPull();
  const base = await push("main");
  expect(await merge(pull, { method: "rebase" })).toMatchObject({ kind: "blocked" });
  expect(await fetchBase()).toBe(base);
});
