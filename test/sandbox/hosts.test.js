import { expect, test } from "vitest";
import { isListed, isLocal, skipsProxy } from "../../src/adapters/sandbox/bridge/hosts.js";
import { mirrorVariables, npmMirrorSettings, registryHosts } from "../../src/core/registries.js";
import { createScratch, writeFiles } from "../support/scratch.js";

test.each([
  ["Example.test", "example.test", true],
  ["example.test", "a.example.test", false],
  ["*.example.test", "a.b.example.test", true],
  ["*.example.test", "example.test", false],
  ["*.example.test", "badexample.test", false],
  ["example.test:443", "example.test", true],
  ["example.test:80", "example.test", false],
  ["[::1]:443", "[::1]", true],
  ["*", "example.test", false],
  ["", "example.test", false],
])("%j covers %s on port 443: %s", (pattern, hostname, covers) => {
  expect(isListed([pattern], { hostname, port: 443 })).toBe(covers);
});

test.each([
  ["", false],
  ["*", true],
  ["other.test, example.test", true],
  [".example.test", true],
  ["ample.test", false],
])("NO_PROXY=%j skips the proxy for a.example.test: %s", (noProxy, skips) => {
  expect(skipsProxy(noProxy, { hostname: "a.example.test", port: 443 })).toBe(skips);
});

test("every spelling of this machine is local", () => {
  const local = ["127.0.0.1", "127.9.9.9", "0.0.0.0", "::", "::1", "::ffff:127.0.0.1", "169.254.0.1", "fe80::1"];
  expect([...local, "203.0.113.7", "2001:db8::7"].filter(isLocal)).toEqual(local);
});

test("mirrors are found in the user's and the project's configuration, without credentials", async () => {
  const { home, dir } = createScratch();
  writeFiles(home, {
    ".npmrc": "registry=https://owner:p@ss@npm.test/\n//npm.test/:_authToken=secret\n# registry=https://old.test",
    ".config/pip/pip.conf": "[global]\nextra-index-url =\n  https://token@one.test/simple\n  http://two.test:8080\n",
    ".cargo/config.toml": '[source.mirror]\nregistry = "sparse+https://crates.test/index/"\n',
  });
  writeFiles(dir, { ".npmrc": "@team:registry=https://team.test/npm\nhttps-proxy=http://proxy.test\n" });
  const env = { GOPROXY: "https://owner:secret@go.test,direct", GH_TOKEN: "secret" };
  const usual = await registryHosts(dir + "/nobody", {}, []);

  const added = (await registryHosts(home, env, [dir])).filter((host) => !usual.includes(host));

  expect(usual).toEqual(expect.arrayContaining(["registry.npmjs.org", "pypi.org", "static.crates.io"]));
  expect(added).toEqual(["npm.test", "one.test", "two.test:8080", "crates.test", "team.test", "go.test"]);
  expect(mirrorVariables(env)).toEqual({ GOPROXY: "https://go.test,direct" });
  expect(await npmMirrorSettings(home, env)).toBe("registry=https://npm.test/");
});

test("each of Go's proxies keeps its place when a later one has a password", () => {
  const GOPROXY = "https://one.test,https://owner:secret@two.test";
  expect(mirrorVariables({ GOPROXY })).toEqual({ GOPROXY: "https://one.test,https://two.test" });
});
