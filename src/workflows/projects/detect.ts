import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { isFile } from "../files.js";

export interface Detected {
  setup: string[];
  checks: string[];
}

interface Checkout {
  has(name: string): boolean;
  /** Empty when there is no such file. */
  read(name: string): string;
  list(name: string): string[];
}

type Detector = (checkout: Checkout) => Partial<Detected> | undefined;

const names = z.record(z.string(), z.unknown()).catch({});
const packageJson = z.object({
  scripts: names,
  dependencies: names,
  devDependencies: names,
  workspaces: z.unknown().optional(),
});

const packageManagers = [
  { lockfile: "pnpm-lock.yaml", name: "pnpm", install: "pnpm install --frozen-lockfile" },
  { lockfile: ".yarnrc.yml", name: "yarn", install: "yarn install --immutable" },
  { lockfile: "yarn.lock", name: "yarn", install: "yarn install --frozen-lockfile" },
  { lockfile: "bun.lock", name: "bun run", install: "bun install --frozen-lockfile" },
  { lockfile: "bun.lockb", name: "bun run", install: "bun install --frozen-lockfile" },
  { lockfile: "package-lock.json", name: "npm", install: "npm ci --no-audit --no-fund" },
  { lockfile: "npm-shrinkwrap.json", name: "npm", install: "npm ci --no-audit --no-fund" },
];

function readPackageJson(checkout: Checkout) {
  try {
    return packageJson.parse(JSON.parse(checkout.read("package.json")));
  } catch {
    return undefined;
  }
}

const node: Detector = (checkout) => {
  const manifest = readPackageJson(checkout);
  if (!manifest) return undefined;
  const { name, install } = packageManagers.find(({ lockfile }) => checkout.has(lockfile)) ?? {
    name: "npm",
    install: "npm install --no-package-lock --no-audit --no-fund",
  };
  const { test } = manifest.scripts;
  const hasDependencies = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  const hasPackages = Boolean(manifest.workspaces) || checkout.has("pnpm-workspace.yaml");
  return {
    setup: hasDependencies || hasPackages ? [install] : [],
    // `npm init` writes a test script that only complains.
    checks: typeof test === "string" && test.trim() && !test.includes("no test specified") ? [`${name} test`] : [],
  };
};

const python: Detector = (checkout) => {
  const configured =
    ["pytest.ini", "conftest.py"].some((name) => checkout.has(name)) ||
    ["pyproject.toml", "setup.cfg", "tox.ini"].some((name) => checkout.read(name).includes("pytest"));
  const hasTests = [".", "test", "tests"].some((folder) =>
    checkout.list(folder).some((name) => /^test_.*\.py$|_test\.py$/.test(name)),
  );
  if (!configured && !hasTests) return undefined;
  if (checkout.has("uv.lock")) return { setup: ["uv sync --frozen"], checks: ["uv run --frozen pytest"] };
  if (checkout.has("poetry.lock")) return { setup: ["poetry install --no-interaction"], checks: ["poetry run pytest"] };
  return { checks: ["python3 -m pytest"] };
};

const rust: Detector = (checkout) => (checkout.has("Cargo.toml") ? { checks: ["cargo test"] } : undefined);

const go: Detector = (checkout) => (checkout.has("go.mod") ? { checks: ["go test ./..."] } : undefined);

function makeTargets(checkout: Checkout): string[] {
  const makefile = ["GNUmakefile", "makefile", "Makefile"].map((name) => checkout.read(name)).find(Boolean) ?? "";
  const target = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(makefile));
  return target ? [`make ${target}`] : [];
}

const checkoutAt = (root: string): Checkout => ({
  has: (name) => existsSync(join(root, name)),
  read: (name) => (isFile(join(root, name)) ? new TextDecoder().decode(readFileSync(join(root, name))) : ""),
  list: (name) => (existsSync(`${join(root, name)}/`) ? readdirSync(join(root, name)) : []),
});

/** The project's own scripts that a package manager runs as part of an install. */
export function lifecycleCommands(root: string, manager: string): string[] {
  const scripts = readPackageJson(checkoutAt(root))?.scripts ?? {};
  return ["postinstall", "prepare"].filter((name) => name in scripts).map((name) => `${manager} run ${name}`);
}

/** How a project installs and tests itself, going by the manifests in the user's own checkout. */
export function detectCommands(root: string): Detected {
  const checkout = checkoutAt(root);
  const found = [node, python, rust, go].map((detector) => detector(checkout));
  const checks = found.flatMap((commands) => commands?.checks ?? []);
  return {
    setup: found.flatMap((commands) => commands?.setup ?? []),
    checks: checks.length > 0 ? checks : makeTargets(checkout),
  };
}

/** Whether changing this file can change what the setup commands install. */
export const isDependencyFile = (path: string): boolean =>
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[\w.]+\.lockb?|pyproject\.toml|requirements[\w-]*\.txt|go\.(mod|sum))$/.test(
    path,
  );
