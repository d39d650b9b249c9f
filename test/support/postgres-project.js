import { tmpdir } from "node:os";
import { join } from "node:path";
import { mkdtempSync, rmSync } from "node:fs";
import { openStore } from "../../src/store/store.js";
import { startPostgres } from "./postgres.js";

/** One server for the project that reruns the suites on Postgres, with an empty store for each world to copy. */
export default async function startForProject({ provide }) {
  const server = await startPostgres();
  await server.query("postgres", "create database empty_store");
  const home = mkdtempSync(join(tmpdir(), "t3-template-"));
  const store = openStore({
    home,
    machine: "template",
    url: server.urlOf("empty_store"),
    actor: "person",
    now: Date.now,
  });
  await store.write(async () => {}).finally(() => store.close());
  rmSync(home, { recursive: true });
  provide("postgres", { url: server.url, bin: server.bin });
  return server.stop;
}
