import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { detectCommands, isDependencyFile, lifecycleCommands } from "../../src/workflows/projects/detect.js";
import { findHosting } from "../../src/workflows/projects/hosting.js";
import { checkOverlay } from "../../src/workflows/projects/overlay-file.js";
import { locateOverlay } from "../../src/workflows/projects/overlay-packages.js";
import { implicitOverlay } from "../../src/workflows/projects/overlays.js";
import { createScratch, writeFiles } from "../support/scratch.js";

function folderWith(files) {
  const { dir } = createScratch();
  writeFiles(dir, files);
  return dir;
}

describe("a project's own commands", () => {
  const node = { "package.json": JSON.stringify({ scripts: { test: "node --test" }, devDependencies: { a: "1" } }) };
  const npmCi = "npm ci --no-audit --no-fund";

  test.each([
    [node, ["npm install --no-package-lock --no-audit --no-fund"], ["npm test"]],
    [{ ...node, "package-lock.json": "" }, [npmCi], ["npm test"]],
    [{ ...node, "npm-shrinkwrap.json": "" }, [npmCi], ["npm test"]],
    [{ ...node, "pnpm-lock.yaml": "" }, ["pnpm install --frozen-lockfile"], ["pnpm test"]],
    [{ ...node, "yarn.lock": "" }, ["yarn install --frozen-lockfile"], ["yarn test"]],
    [{ ...node, "yarn.lock": "", ".yarnrc.yml": "" }, ["yarn install --immutable"], ["yarn test"]],
    [{ ...node, "bun.lock": "" }, ["bun install --frozen-lockfile"], ["bun run test"]],
    [{ ...node, "bun.lockb": "" }, ["bun install --frozen-lockfile"], ["bun run test"]],
    [{ "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }, [], []],
    [{ "tests/test_sum.py": "" }, [], ["python3 -m pytest"]],
    [{ "pyproject.toml": "[tool.pytest]", "uv.lock": "" }, ["uv sync --frozen"], ["uv run --frozen pytest"]],
    [{ "conftest.py": "", "poetry.lock": "" }, ["poetry install --no-interaction"], ["poetry run pytest"]],
    [{ "pyproject.toml": "[project]", "uv.lock": "" }, [], []],
    [{ "Cargo.toml": "", "go.mod": "", Makefile: "test:\n" }, [], ["cargo test", "go test ./..."]],
    [{ Makefile: "check:\n\ttrue\ntest: build\n" }, [], ["make test"]],
    [{ Makefile: "test := 1\ncheck:\n" }, [], ["make check"]],
  ])("are found in %j", (files, setup, checks) => {
    expect(detectCommands(folderWith(files))).toEqual({ setup, checks });
  });

  test("of a workspace's root install its packages' dependencies, though it has none itself", () => {
    const root = folderWith({ "package.json": '{"workspaces":["packages/*"]}', "package-lock.json": "" });
    expect(detectCommands(root).setup).toEqual([npmCi]);
    const pnpm = folderWith({ "package.json": "{}", "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "" });
    expect(detectCommands(pnpm).setup).toEqual(["pnpm install --frozen-lockfile"]);
  });

  test("include no install scripts when the manifest is broken", () => {
    expect(lifecycleCommands(folderWith({ "package.json": '{"scripts":{"prepare":' }), "npm")).toEqual([]);
  });

  test("are run again when any lockfile changes", () => {
    const lockfiles = ["npm-shrinkwrap.json", "web/bun.lockb", "pnpm-lock.yaml", "api/uv.lock", "go.sum"];
    expect([...lockfiles, "src/lock.js", "my-package.json"].filter(isDependencyFile)).toEqual(lockfiles);
  });
});

describe("a repository's forge", () => {
  const hostingOf = (remotes, keys) =>
    findHosting({ name: "app", path: "/app", ...keys }, { remotes: new Map(Object.entries(remotes)) }, {});

  test("may be served from a folder, which is no part of the repository's name", () => {
    const forge = { kind: "gitea", url: "https://git.example.com/forge" };
    expect(hostingOf({ origin: "https://git.example.com/forge/shop/app.git" }, { forge })).toEqual({
      kind: "hosted",
      remote: "origin",
      forge: { ...forge, repo: "shop/app" },
      httpOrigin: "https://git.example.com",
    });
  });

  test.each([
    [{ one: "/one", two: "/two" }, {}, "/app has no remote named origin."],
    [{ origin: "/one" }, { remote: "upstream" }, "/app has no remote named upstream."],
    [{}, { forge: { kind: "github" } }, "/app has no remote named origin."],
    [{ origin: "helper::address" }, {}, "t3 cannot tell what kind of forge helper::address is."],
  ])("is never taken to be the local one with the remotes %j and %j", (remotes, keys, message) => {
    expect(() => hostingOf(remotes, keys)).toThrow(message);
  });
});

describe("an overlay", () => {
  const withRepo = (keys, more) => ({ name: "shop", repos: [{ name: "app", path: "/app", ...keys }], ...more });
  const check = (value) => checkOverlay(value, "/shop.jsonc", "/home");

  test.each([
    [[], /^\/shop.jsonc: the top level: it is of the wrong kind/, "Give it an object in braces."],
    [withRepo({ services: { web: { run: "x", redy: "/" } } }), /services.web.redy: there is no such/, "mean ready?"],
    [
      withRepo({ services: { web: { run: "x", ready: { command: "x", comand: 1 } } } }),
      /ready.comand: /,
      "mean command?",
    ],
    [withRepo({ env: { "NO GOOD": "x" } }), /env.NO GOOD: (?!Invalid key)/, "docs/overlays.md"],
  ])("that is wrong says where and what to do: %j", (value, message, next) => {
    expect(() => check(value)).toThrow(
      expect.objectContaining({
        problems: [{ code: "bad_overlay", message: expect.stringMatching(message), next: expect.stringMatching(next) }],
      }),
    );
  });

  test("may name services that only its Compose file knows, but no other unknown placeholder", () => {
    const e2e = { runner: "project", service: "web" };
    const named = (url) => withRepo({ compose: "compose.yaml", env: { URL: url } }, { e2e });
    expect(check(named("${services.web.url}")).e2e.service).toBe("web");
    expect(() => check(named("${ticket.nam}"))).toThrow("${ticket.nam} has no value");
  });

  test("of a folder whose name has no Latin letter still has a name", () => {
    expect(implicitOverlay("/src/магазин")).toMatchObject({ id: "/src/магазин", name: "repo" });
  });

  test.each([
    [{ exports: { default: "./main.js" } }, "main.js"],
    [{ main: 7 }, "index.js"],
  ])("in a package with the manifest %j is %s", (manifest, entry) => {
    const dir = folderWith({ "shop/package.json": JSON.stringify(manifest), "shop/main.js": "", "shop/index.js": "" });
    expect(locateOverlay({ cwd: dir, userHome: dir, packageRoot: dir }, "shop")).toBe(join(dir, "shop", entry));
  });
});
