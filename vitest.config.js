import { defineConfig } from "vitest/config";

/** A test file is over before V8's optimising compilers pay for themselves. Only Node 20 has the second flag. */
const execArgv = ["--liftoff-only", ...(process.version.startsWith("v20.") ? ["--interrupt-budget=2000000"] : [])];

/** A worker starts thousands of programs, and forks much faster when glibc keeps its memory in huge pages. */
const env = { GLIBC_TUNABLES: "glibc.malloc.hugetlb=1" };

const project = (name, options) => ({
  test: { name, execArgv, env, testTimeout: 60_000, expect: { poll: { timeout: 30_000 } }, ...options },
});

/** Every other folder of the fast suite runs a second time on Postgres. These open no store, or bring their own. */
const notOnPostgres = [
  "core",
  "crashes",
  "docs",
  "forge",
  "guard",
  "model",
  "process",
  "real",
  "runner",
  "sandbox",
  "tooling",
];

export default defineConfig({
  test: {
    // Tests mostly wait for child processes, so even two cores keep three workers busy.
    maxWorkers: 3,
    globalSetup: "test/support/build-first.js",
    coverage: { include: ["src/**/*.ts"], reporter: ["text-summary", "html"] },
    projects: [
      project("fast", { include: ["test/**/*.test.js"], exclude: ["test/real/**", "test/docs/**"] }),
      project("docs", { include: ["test/docs/**/*.test.js"] }),
      project("postgres", {
        include: ["test/**/*.test.js"],
        // The simulation saves and restores its thousands of histories inside SQLite.
        exclude: [...notOnPostgres.map((folder) => `test/${folder}/**`), "test/merge/histories.test.js"],
        globalSetup: "test/support/postgres-project.js",
        testTimeout: 180_000,
      }),
      project("real", { include: ["test/real/**/*.test.js"], testTimeout: 300_000, hookTimeout: 900_000 }),
    ],
  },
});
