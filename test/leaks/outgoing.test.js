import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { onBranch, secret } from "./stage.js";

const codes = (problems) => problems.map(({ code }) => code);

test("every part of every outgoing commit is read, and no finding shows the secret or a term's surroundings", async () => {
  const world = await onBranch({ files: { "old-falcon.txt": "falcon\n1\n2\n3\n" } });
  await world.set("banned_terms", ["falcon"]);
  world.commit({ "old-falcon.txt": "falcon\n1\nmore\n2\n3\n" });
  expect(await world.check()).toEqual([]);

  world.commit({ "old-falcon.txt": `falcon\n1\nmore\n2\nconfidential falcon\n3\n${secret}\n` });
  world.commit({ "old-falcon.txt": "", "é falcon.txt": "", [secret]: "falcon" }, "Tidy\n\nFor confidential Falcon");
  world.git("commit", "--allow-empty", "--message", "Sign", "--author", "Falcon owner <owner@example.invalid>");
  expect(await world.messages({ branch: "falcon-fix" })).toMatchInlineSnapshot(`
    [
      "The branch's name has the banned term "falcon".",
      "In commit <sha1> of app, old-falcon.txt:7 has a secret (github).",
      "In commit <sha1> of app, old-falcon.txt:5 has the banned term "falcon".",
      "In commit <sha2> of app, the message has the banned term "falcon".",
      "In commit <sha2> of app, the name of a file has a secret (github).",
      "In commit <sha2> of app, a file:1 has the banned term "falcon".",
      "In commit <sha2> of app, the name of é falcon.txt has the banned term "falcon".",
      "In commit <sha3> of app, the name of the author or committer has the banned term "falcon".",
    ]
  `);
  expect(JSON.stringify(await world.check())).not.toMatch(new RegExp(`${secret}|confidential`));
});

test("what cannot be checked is a problem, and an unknown remote has seen nothing", async () => {
  const world = await onBranch({ files: { "old.txt": secret } });
  expect([codes(await world.check()), codes(await world.check({ remote: "*" }))]).toEqual([[], ["secret_found"]]);
  expect(codes(await world.check({ sha: "nothing" }))).toEqual(["leak_check_failed"]);
  expect(codes(await world.check({ cwd: world.home }))).toEqual(["no_repository"]);
  rmSync(await world.useOverlay({ name: "other", repos: [{ name: "other", path: world.createRepo("other") }] }));
  expect(codes(await world.check())).toEqual(["overlay_unreadable"]);
});

test("an agent's environment can tighten the gates and not loosen them", async () => {
  const world = await onBranch();
  await world.set("banned_brands", ["globex"]);
  await world.set("privacy", "relaxed");
  world.commit({ "a.txt": "wt_7_globex\ninitech\nhttp://db.corp/\n" });
  const env = { T3_BANNED_BRANDS: "[]", T3_PRIVACY: '""', TEATREE_BANNED_BRANDS: "hooli, initech" };
  expect(codes(await world.check({ env }))).toEqual(["banned_term", "banned_term", "private_detail"]);
  expect(await world.codes("config unset banned_brands", 3, { env: { T3_ACTOR: "agent" } })).toEqual(["not_permitted"]);
});

test("another overlay's names, hosts and terms are leaks, and its ordinary words are not", async () => {
  const world = await onBranch();
  const forge = { kind: "gitea", url: "https://git.client.invalid", repo: "globex/billing-api" };
  const repos = [{ name: "billing", path: world.createRepo("billing"), forge }];
  world.git("-C", repos[0].path, "remote", "add", "origin", world.repo.bare);
  await world.useOverlay({ name: "portal", private_terms: ["Blue Heron"], repos });
  // Without a clone nobody asks its forge, and the overlay alone tells what is its own.
  rmSync(repos[0].path, { recursive: true });
  world.commit({ "a.txt": "The portal's billing-api, for a shop.\n" });
  expect(await world.check()).toEqual([]);
  world.commit({ "a.txt": "new GlobexClient()\nssh git@git.client.invalid\nblue  heron\n" });
  expect(await world.messages()).toMatchInlineSnapshot(`
    [
      "In commit <sha1> of app, a.txt:3 has "Blue Heron", which belongs to the overlay portal.",
      "In commit <sha1> of app, a.txt:1 has "globex", which belongs to the overlay portal.",
      "In commit <sha1> of app, a.txt:2 has "git.client.invalid", which belongs to the overlay portal.",
    ]
  `);
  await world.set("allowed_terms", ["Globex", "git.client.invalid", "blue heron"]);
  expect(await world.check()).toEqual([]);
});

test("the name of a public project is no secret", async () => {
  const world = await onBranch({ remote: "github", isPrivate: false });
  await world.useOverlay({ name: "libglobex", repos: [(await world.addRepo("library")).config] });
  world.commit({ "a.txt": "Uses libglobex.\n" });
  expect(await world.check()).toEqual([]);
  expect(codes(await world.check({ env: { GH_TOKEN: "rejected" } }))).toEqual(["overlay_leak"]);
});

test.each([
  ["private", true, {}, []],
  ["public", false, {}, ["overlay_leak", "author_identity"]],
  ["of unknown visibility", true, { GH_TOKEN: undefined }, ["overlay_leak", "author_identity"]],
])("the overlay's own terms and a telltale address, where the repository is %s", async (_, isPrivate, env, found) => {
  const world = await onBranch({ remote: "github", isPrivate, overlay: false });
  await world.useOverlay({ name: "shop", private_terms: ["globex"], repos: [world.repo.config] });
  world.commit({ "a.txt": "An ordinary first commit.\n" });
  expect(await world.check({ env })).toEqual([]);
  world.git("config", "user.email", "owner@globex.invalid");
  world.commit({ "a.txt": "globex\n" });
  expect(codes(await world.check({ env }))).toEqual(found);
});

test("public_emails, or the strict profile, admits only the listed and no-reply addresses", async () => {
  const world = await onBranch({ remote: "github", isPrivate: false });
  world.git("commit", "--allow-empty", "--message", "Start", "--author", "Owner <1+owner@users.noreply.github.com>");
  expect(codes(await world.check({ env: { T3_PRIVACY: "strict" } }))).toEqual(["author_identity"]);
  await world.set("public_emails", ["*@other.invalid"]);
  expect(codes(await world.check())).toEqual(["author_identity"]);
  await world.set("public_emails", ["*@Example.invalid"]);
  expect(await world.check({ env: { T3_PRIVACY: "strict" } })).toEqual([]);
});
