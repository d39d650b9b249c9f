import { createRequire } from "node:module";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createGitHub } from "../../src/adapters/forge/github/forge.js";
import { collaborationContract } from "../forge/contracts/collaboration.js";
import { queueContract } from "../forge/contracts/queue.js";
import {
  connectTo,
  forgeContract,
  hostedForgeContract,
  openProject,
  requiredChecksContract,
} from "../support/forge-contract.js";
import { loadDescription } from "../support/github/openapi.js";
import { restRoutes } from "../support/github/routes.js";
import { startGitHub } from "../support/github/server.js";
import { npmTool } from "../support/npm-tool.js";

const server = await startGitHub();
afterAll(server.stop);

const connect = connectTo(() => server, createGitHub);
const traffic = () => server.requests.filter(({ route }) => route && route !== "/graphql");

// These run first, and make the traffic that the rest of this file examines.
forgeContract(connect);
hostedForgeContract(connect);
requiredChecksContract(connect);
collaborationContract(connect);
queueContract(connect, "ruleset");
queueContract(connect, "protection");

test("reads the statuses and rulesets that the contract leaves out", async () => {
  const { remote, openPull, checksOf } = await openProject(connect);
  const pull = await openPull();
  remote.addStatus(pull.head, { context: "deploy", state: "success" });
  remote.requireChecksByRule("main", [{ context: "scan", app: 7 }]);
  remote.addRuleset(/./, { type: "non_fast_forward" });
  expect(await checksOf(pull)).toEqual(["deploy: passed", "scan: pending"]);
});

test("GitHub's GraphQL schema agrees with every query", async () => {
  const { forgeWith } = await openProject(connect);
  await forgeWith({ token: server.issueToken("owner", { app: true }) }).whoami();
  const folder = await npmTool("@octokit/graphql-schema", "16.0.0");
  const { buildClientSchema, parse, validate } = createRequire(join(folder, "index.js"))("graphql");
  const schema = buildClientSchema(JSON.parse(await readFile(join(folder, "schema.json"), "utf8")));
  const objectionsTo = (query) => validate(schema, parse(query)).map(({ message }) => message);

  const queries = [...new Set(server.requests.flatMap(({ body }) => body?.query ?? []))];
  expect(queries.map(objectionsTo)).toEqual([[], [], [], []]);
  expect(objectionsTo("{ viewer { logon } }")).not.toEqual([]);
});

test("every route of the fake has been used", () => {
  const used = traffic().flatMap(({ method, route, status }) => (status < 400 ? `${method} ${route}` : []));
  expect(new Set(used)).toEqual(new Set(restRoutes.map(({ method, template }) => `${method} ${template}`)));
});

describe.each([
  ["api.github.com", []],
  ["ghes-3.17", ["GET /repos/{owner}/{repo}/issues/{issue_number}/dependencies/blocked_by does not exist"]],
])("GitHub's description of %s", (name, knownGaps) => {
  let departuresOf;
  beforeAll(async () => {
    departuresOf = await loadDescription(name);
  });

  test("agrees with every request and reply", () => {
    expect(traffic()).not.toEqual([]);
    expect([...new Set(traffic().flatMap(departuresOf))]).toEqual(knownGaps);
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
