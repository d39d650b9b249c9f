import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeFiles } from "./scratch.js";

/**
 * Another machine on a world's store, with a home, a clone of each repository and an overlay for each. Only the first
 * machine needs to `register` the overlays. `json` and `spawn` are the world's, run there.
 */
export async function addMachine(world, name, repos, overlay = {}) {
  const home = join(world.dir, "machines", name);
  writeFiles(home, { ".local/share/teatree/machine": name });
  copyFileSync(join(world.home, ".gitconfig"), join(home, ".gitconfig"));
  for (const { config, hosted, path } of repos) {
    await world.gitAsync(home, "clone", "--quiet", path, config.name);
    await world.gitAsync(join(home, config.name), "remote", "set-url", "origin", hosted.cloneUrl);
    const repo = { ...config, path: `~/${config.name}`, ...overlay };
    writeFiles(home, { [`${config.name}.jsonc`]: JSON.stringify({ name: config.name, repos: [repo] }) });
  }
  const there = (options) => ({
    cwd: join(home, repos[0].config.name),
    ...options,
    env: { HOME: home, ...options?.env },
  });
  const json = (line, code, options) => world.json(line, code, there(options));
  return {
    name,
    home,
    json,
    codes: (line, code) => world.codes(line, code, there()),
    run: (line) => world.run(line, there()),
    spawn: (line) => world.spawn(line, there()),
    async register() {
      for (const { config } of repos) await json(["overlay", "add", join(home, `${config.name}.jsonc`)]);
    },
    /** A worker in a process of its own. */
    async startWorker() {
      const worker = world.spawn("worker", there());
      await expect.poll(() => worker.output.screen, { timeout: 120_000 }).toContain("has started");
      return worker;
    },
  };
}
