import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createGitHub } from "../../src/adapters/forge/github/forge.js";
import { connectTo, forgeContract, hostedForgeContract, openProject } from "../support/forge-contract.js";
import { loadDescription } from "../support/github/openapi.js";
import { routes } from "../support/github/routes.js";
import { startGitHub } from "../support/github/server.js";

const server = await startGitHub();
afterAll(server.stop);

const connect = connectTo(() => server, createGitHub);
const traffic = () => server.requests.filter(({ route }) => route);

// These run first, and make the traffic that the rest of this file examines.
forgeContract(connect);
hostedForgeContract(connect);

test("reads the statuses and rulesets that the contract leaves out", async () => {
  const { remote, openPull, checksOf } = await openProject(connect);
  const pull = await openPull();
  remote.addStatus(pull.head, { context: "deploy", state: "success" });
  remote.requireChecksByRule("main", [{ context: "scan", app: 7 }]);
  expect(await checksOf(pull)).toEqual(["deploy: passed", "scan: pending"]);
});

test("every route of the fake has been used", () => {
  const used = traffic().flatMap(({ method, route, status }) => (status < 400 ? `${method} ${route}` : []));
  expect(new Set(used)).toEqual(new Set(routes.map(({ method, template }) => `${method} ${template}`)));
});

describe.each(["api.github.com", "ghes-3.17"])("GitHub's description of %s", (name) => {
  let departuresOf;
  beforeAll(async () => {
    departuresOf = await loadDescription(name);
  });

  test("agrees with every request and reply", () => {
    expect(traffic()).not.toEqual([]);
    expect([...new Set(traffic().flatMap(departuresOf))]).toEqual([]);
  });

  test.each([
    [{ body: { merge_methd: "squash" } }, "must NOT have additional properties"],
    [{ body: { merge_method: "octopus" } }, "must be equal to one of the allowed values"],
    [{ query: { force: "1" } }, "must NOT have additional properties"],
    [{ reply: { merged: true } }, "must have required property 'sha'"],
    [{ status: 201 }, "never answers 201"],
  ])("would object to a merge with %j", (mistake, objection) => {
    const merge = traffic().find(({ method, status }) => method === "PUT" && status === 200);
    expect(departuresOf({ ...merge, ...mistake }).join()).toContain(objection);
  });
});
