import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { pickVariables } from "../../src/core/environment.js";
import { startPostgres } from "../support/postgres.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createStackWorld } from "./stack.js";

const run = promisify(execFile);

/** The example as the manual sets it up, on a Postgres of its own. It installs from npm's registry. */
export async function createShop() {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const registryAccess = pickVariables(process.env, (name) => /^((https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name));
  const world = await createStackWorld({ overlay: false, env: registryAccess });
  const registry = (await run("npm", ["config", "get", "registry"])).stdout.trim();
  const cache = join(projectRoot, ".cache/npm-downloads");
  writeFiles(world.home, { ".npmrc": `registry=${registry}\ncache=${cache}\nupdate-notifier=false\naudit=false\n` });
  for (const program of ["psql", "pg_dump"]) symlinkSync(join(postgres.bin, program), join(world.bin, program));

  const shop = join(world.home, "shop");
  await run("node", [join(projectRoot, "examples/shop/create.mjs"), shop, postgres.url], { env: world.env });
  await world.json("overlay add ~/shop");
  return { ...world, postgres, shop };
}
