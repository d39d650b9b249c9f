import { hash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { agentEnvironment, pickVariables } from "../../core/environment.js";
import { fillIn, placeholdersIn } from "../../core/placeholders.js";
import type { Environment } from "../../core/ports/processes.js";
import { failed } from "../../core/problems.js";
import { slug, tail } from "../../core/text.js";
import { replaceFile } from "../files.js";
import { type Job, nameOf } from "../job.js";
import type { Repo } from "../projects/project.js";

const resources = z
  .record(z.string(), z.looseObject({ name: z.string().optional(), external: z.unknown().optional() }).nullable())
  .optional();

const composeModel = z.looseObject({
  services: z.record(
    z.string(),
    z.looseObject({
      container_name: z.string().optional(),
      image: z.string().optional(),
      ports: z.array(z.looseObject({ target: z.number(), protocol: z.string().optional() })).optional(),
    }),
  ),
  networks: resources,
  volumes: resources,
});

type ComposeModel = z.output<typeof composeModel>;

/** The hash keeps apart the tickets of two stores that share one engine, and long names that start alike. */
const projectName = (job: Job, repo: Repo) =>
  slug(`t3 ${nameOf(job)} ${hash("sha1", `${job.ticket.dir}/${repo.name}`).slice(0, 6)} ${repo.name}`);

const generatedFile = (job: Job, repo: Repo): string =>
  join(job.context.home, "compose", `${projectName(job, repo)}.json`);

/** Exists from the moment that the engine may have something of the project's, until it has nothing. */
const startedFile = (job: Job, repo: Repo) => `${generatedFile(job, repo)}.started`;

export const dockerEnvironment = ({ context: { env } }: Job): Environment => ({
  ...agentEnvironment(env),
  ...pickVariables(env, (name) => /^(DOCKER_|BUILDX_|XDG_RUNTIME_DIR$)/.test(name)),
});

/** The command line for the ticket's own Compose project, once it has been generated. */
export const composeArguments = (job: Job, repo: Repo, ...args: string[]): string[] => [
  "compose",
  "--project-name",
  projectName(job, repo),
  "--file",
  generatedFile(job, repo),
  ...args,
];

async function docker(job: Job, repo: Repo, args: readonly string[], variables: Environment = {}): Promise<string> {
  const processes = await job.context.adapters.processes();
  const env = { ...variables, ...dockerEnvironment(job) };
  const next = `Install Docker with its Compose plugin and start it, or remove "compose" from ${repo.name} in the overlay.`;
  if (!processes.find("docker", env))
    throw failed("compose_failed", `${repo.name} has a Compose file, and docker is not installed.`, next);
  const exit = await processes.capture({ program: "docker", args, cwd: "/", env, signal: job.context.signal });
  if (exit.code === 0) return exit.stdout;
  throw failed("compose_failed", `Docker Compose failed for ${repo.name}: ${tail(exit.stderr.trim(), 2000)}`, next);
}

/**
 * The Compose file, resolved for a directory. It is read from the user's checkout, because whoever writes one can mount
 * any path of this machine.
 */
async function readModel(job: Job, repo: Repo, root: string, variables: Environment): Promise<ComposeModel> {
  const { path, compose = "" } = repo.config;
  const source = ["--file", join(path, compose), "--project-directory", join(root, dirname(compose))];
  const args = ["compose", "--project-name", projectName(job, repo), ...source, "config", "--format", "json"];
  return composeModel.parse(JSON.parse(await docker(job, repo, args, variables)));
}

/** A service's first published port goes by its name, and any other by its name and the container's port. */
const portName = (service: string, target: number, index: number) => (index === 0 ? service : `${service}-${target}`);

/** What a port is called when another repository, or a service of t3's own, has its name. */
export const qualified = (repo: Repo, name: string): string => `${repo.name}-${name}`;

export async function composePortNames(job: Job, repo: Repo): Promise<string[]> {
  if (!repo.config.compose) return [];
  // The file may insist on variables whose values depend on these very ports.
  const { env, database } = repo.config;
  const standIns = Object.entries({ ...(database && { [database.env]: "1" }), ...env }).map(([key, text]) => [
    key,
    fillIn(text, new Map(placeholdersIn(text).map((name) => [name, "1"])), key),
  ]);
  const { services } = await readModel(job, repo, repo.config.path, Object.fromEntries(standIns));
  return Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map(({ target }, index) => portName(name, target, index)),
  );
}

const imageOf = ({ image }: ComposeModel["services"][string]) => image?.replace(/:latest$/, "");

/** Writes the ticket's own version: its ports, on loopback, and no name that two tickets would share. */
export async function generateCompose(
  job: Job,
  repo: Repo,
  worktree: string,
  ports: ReadonlyMap<string, number>,
  variables: Environment,
): Promise<void> {
  const model = await readModel(job, repo, worktree, variables);
  const portOf = (name: string) => String(ports.get(qualified(repo, name)) ?? ports.get(name) ?? "");
  const builders = Object.values(model.services).filter(({ build, image }) => build && image);
  const builds = new Map(builders.map((service) => [imageOf(service), service.build]));
  for (const [name, service] of Object.entries(model.services)) {
    delete service.container_name;
    // One that runs another's image would otherwise get the one built from the user's checkout.
    service.build ??= builds.get(imageOf(service));
    if (service.build) delete service.image;
    service.ports &&= service.ports.map((port, index) => ({
      ...port,
      host_ip: "127.0.0.1",
      published: portOf(portName(name, port.target, index)),
    }));
  }
  for (const resource of [model.networks, model.volumes].flatMap((group) => Object.values(group ?? {}))) {
    if (resource && !resource.external) delete resource.name;
  }
  replaceFile(generatedFile(job, repo), JSON.stringify(model, null, 2));
}

/** Does nothing, and needs no engine, if the project was never started. */
export async function runCompose(job: Job, repo: Repo, ...args: string[]): Promise<string | undefined> {
  return existsSync(startedFile(job, repo)) ? docker(job, repo, composeArguments(job, repo, ...args)) : undefined;
}

/** Starts the generated project and waits for its health checks. If any fails, none is left running. */
export async function startCompose(job: Job, repo: Repo): Promise<void> {
  // Fails if there is no engine, before anything says that there is something to remove from one.
  await docker(job, repo, composeArguments(job, repo, "ps", "--quiet"));
  replaceFile(startedFile(job, repo), "");
  const timeout = `--wait-timeout=${job.settings.command_timeout_seconds}`;
  try {
    await runCompose(job, repo, "up", "--detach", "--build", "--wait", timeout);
  } catch (error) {
    await runCompose({ ...job, context: { ...job.context, signal: new AbortController().signal } }, repo, "stop");
    throw error;
  }
}

export async function removeComposeProject(job: Job, repo: Repo): Promise<void> {
  await runCompose(job, repo, "down", "--volumes", "--remove-orphans", "--rmi", "local");
  for (const file of [startedFile(job, repo), generatedFile(job, repo)]) rmSync(file, { force: true });
}
