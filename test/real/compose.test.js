// No engine is needed. The real Compose reads and checks every configuration; what would reach an engine is recorded.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { installFromConda } from "../support/conda.js";
import { writeFiles } from "../support/scratch.js";
import { createStackWorld, read, server, serverProject } from "../workspace/stack.js";

const COMPOSE_FILE = `name: shop
services:
  db:
    image: postgres:18
    container_name: shop-db
    ports: ["5432:5432"]
    volumes: [data:/var/lib/postgresql, shared:/shared]
  site:
    build: ..
    image: shop-site
    command: echo $$HOME
    environment: { SELF: "\${SELF:?}" }
    ports: ["8080:80", "443"]
    volumes: [../src:/src]
  jobs:
    image: shop-site:latest
volumes:
  data: { name: shop-data }
  shared: { external: true }
`;

let docker, plugin;
beforeAll(async () => {
  docker = join(await installFromConda("docker-cli", "29.5.2"), "docker");
  plugin = join(await installFromConda("docker-compose", "5.5.1"), "docker-compose");
});

const recorder = () => `#!/bin/sh
case " $* " in *" config "*) exec ${docker} "$@" ;; esac
[ "$1" = compose ] && shift 5
echo "$*" >>"$HOME/engine"
case $1 in logs) exec sleep 600 ;; ps) echo container ;; up) [ ! -e "$HOME/unhealthy" ] ;; esac
`;

async function composeWorld({ recorded = true, ...keys } = {}) {
  const world = await createStackWorld({
    files: { ...serverProject, "docker/compose.yaml": COMPOSE_FILE },
    overlay: { compose: "docker/compose.yaml", env: { SELF: "${services.site.url}" }, ...keys },
  });
  // A socket of the test's own, on which nothing listens, so that no real engine is ever reached.
  world.env.DOCKER_HOST = `unix://${world.dir}/no-engine`;
  mkdirSync(join(world.home, ".docker/cli-plugins"), { recursive: true });
  symlinkSync(plugin, join(world.home, ".docker/cli-plugins/docker-compose"));
  if (recorded) writeFiles(world.bin, { docker: recorder() });
  else symlinkSync(docker, join(world.bin, "docker"));

  const folder = join(world.t3Home, "compose");
  const generated = () => readdirSync(folder).filter((name) => name.endsWith(".json"));
  const check = (name) => ["compose", "--file", join(folder, name), "config", "--format", "json"];
  const configs = () => generated().map((name) => JSON.parse(execFileSync(docker, check(name), { env: world.env })));
  const verbs = () => read(world.home, "engine").match(/^(up|stop|down)\b/gm);
  return { ...world, generated, configs, verbs };
}

test("each ticket gets a project of its own, with its own ports, names and files", async () => {
  const world = await composeWorld();
  const workspaces = [await world.open("One"), await world.open("Two")];
  for (const [index, { name, services, volumes }] of world.configs().entries()) {
    const { path, services: listed } = workspaces[index];
    const urlOf = (service) => listed.find(({ name }) => name === service).url;
    const port = (service, target) => ({ host_ip: "127.0.0.1", published: new URL(urlOf(service)).port, target });
    expect(name).toMatch(new RegExp(`^t3-t${index + 1}-\\w{6}-app$`));
    expect(services).toMatchObject({
      db: { ports: [port("db", 5432)] },
      jobs: { build: { context: path } },
      site: {
        build: { context: path },
        command: ["echo", "$$HOME"],
        environment: { SELF: urlOf("site") },
        ports: [port("site", 80), port("site-443", 443)],
        volumes: [{ source: join(path, "src") }],
      },
    });
    expect([services.db.container_name, services.site.image, services.jobs.image]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(volumes).toMatchObject({ data: { name: `${name}_data` }, shared: { name: "shared" } });
  }
  await world.json("workspace clean-all");
  expect(world.verbs()).toEqual(["up", "up", "stop", "down", "stop", "down"]);
  expect(readdirSync(join(world.t3Home, "compose"))).toEqual([]);
});

test("two repositories' containers of one name get different ports, and an edit in a worktree changes nothing", async () => {
  const world = await composeWorld();
  const other = await world.addRepo("other", { "docker/compose.yaml": COMPOSE_FILE });
  const keys = { compose: "docker/compose.yaml", env: { SELF: "here" } };
  // Names that differ only beyond the length of a project's name.
  const long = (name) => `company-platform-shared-services-${name}`;
  const repos = [world.repo, other].map(({ config }) => ({ ...config, ...keys, name: long(config.name) }));
  await world.useOverlay({ name: "shop", repos });
  const { path, services } = await world.open("One", "--no-start");
  writeFiles(path, { "docker/compose.yaml": COMPOSE_FILE.replace("postgres:18", "edited") });
  await world.json("worktree start T1");

  const portOf = (service) => new URL(services.find(({ name }) => name === service).url).port;
  const databases = world.configs().map(({ services: { db } }) => [db.image, db.ports[0].published]);
  expect(new Set(databases)).toEqual(
    new Set([
      ["postgres:18", portOf("db")],
      ["postgres:18", portOf(`${long("other")}-db`)],
    ]),
  );
});

test("containers that never get healthy are stopped", async () => {
  const world = await composeWorld();
  writeFiles(world.home, { unhealthy: "" });
  expect(await world.codes("workspace ticket ../ticket.md", 1)).toEqual(["compose_failed"]);
  expect([world.verbs(), world.rowsOf("worktrees")[0].state]).toEqual([["up", "stop"], "provisioned"]);
});

test("with no engine, starting fails and says why, and the workspace can still be cleaned", async () => {
  const world = await composeWorld({ recorded: false });
  expect((await world.problem("workspace ticket ../ticket.md", 1)).message).toContain("no-engine");
  await world.json("workspace clean T1");
  expect(world.generated()).toEqual([]);
});

test("an end-to-end suite runs in the overlay's image, unless --no-docker", async () => {
  const world = await composeWorld();
  const e2e = { runner: "project", command: 'echo "$BASE_URL" >"$HOME/ran"', image: "browsers:1" };
  await world.useRepos({ app: { services: { web: server } } }, { e2e });
  const { path, url } = await world.open();
  await world.json("e2e run T1");
  expect(read(world.home, "engine")).toMatch(/^run --rm .*--network=host .*--env=BASE_URL .*browsers:1 \/bin\/sh -c/);
  expect(read(world.home, "engine")).toContain(`--volume=${path}:${path}`);
  expect(existsSync(join(world.home, "ran"))).toBe(false);
  await world.json("e2e run T1 --no-docker");
  expect(read(world.home, "ran")).toBe(`${url}\n`);
});
