import { hash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { failed } from "../../core/problems.js";
import { slug, tail } from "../../core/text.js";
import { replaceFile } from "../files.js";
import { type Job, nameOf } from "../job.js";
import type { Repo } from "../projects/project.js";
import { agentEnvironment, pickVariables } from "../../core/environment.js";
import type { Environment } from "../../core/ports/processes.js";

const resources = z
  .record(z.string(), z.looseObject({ name: z.string().optional(), external: z.unknown().optional() }).nullable())
  .optional();

const composeModel = z.looseObject({
  services: z.record(
    z.string(),
    z.looseObject({
      container_name: z.string().optional(),
      ports: z.array(z.looseObject({ target: z.number(), protocol: z.string().optional() })).optional(),
    }),
  ),
  networks: resources,
  volumes: resources,
});

type ComposeModel = z.output<typeof composeModel>;

/** The directory's hash keeps apart the tickets of two stores that share one engine. */
const projectName = (job: Job, repo: Repo) =>
  slug(`t3 ${nameOf(job)} ${hash("sha1", job.ticket.dir ?? "").slice(0, 6)} ${repo.name}`);

export const generatedFile = (job: Job, repo: Repo): string =>
  join(job.context.home, "compose", `${projectName(job, repo)}.json`);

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
async function readModel(job: Job, repo: Repo, directory: string, variables?: Environment): Promise<ComposeModel> {
  const source = ["--file", join(repo.config.path, repo.config.compose ?? ""), "--project-directory", directory];
  const args = ["compose", "--project-name", projectName(job, repo), ...source, "config", "--format", "json"];
  return composeModel.parse(JSON.parse(await docker(job, repo, args, variables)));
}

/** A service's first published port goes by its name, and any other by its name and the container's port. */
const portName = (service: string, target: number, index: number) => (index === 0 ? service : `${service}-${target}`);

export async function composePortNames(job: Job, repo: Repo): Promise<string[]> {
  if (!repo.config.compose) return [];
  const { services } = await readModel(job, repo, repo.config.path);
  return Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map(({ target }, index) => portName(name, target, index)),
  );
}

/** Writes the ticket's own version: its ports, on loopback, and no name that two tickets would share. */
export async function generateCompose(
  job: Job,
  repo: Repo,
  worktree: string,
  ports: ReadonlyMap<string, number>,
  variables: Environment,
): Promise<void> {
  const model = await readModel(job, repo, worktree, variables);
  for (const [name, service] of Object.entries(model.services)) {
    delete service.container_name;
    if (service.build) delete service.image;
    service.ports &&= service.ports.map((port, index) => ({
      ...port,
      host_ip: "127.0.0.1",
      published: String(ports.get(portName(name, port.target, index)) ?? ""),
    }));
  }
  for (const resource of [model.networks, model.volumes].flatMap((group) => Object.values(group ?? {}))) {
    if (resource && !resource.external) delete resource.name;
  }
  replaceFile(generatedFile(job, repo), JSON.stringify(model, null, 2));
}

export async function runCompose(job: Job, repo: Repo, ...args: string[]): Promise<string | undefined> {
  return existsSync(generatedFile(job, repo)) ? docker(job, repo, composeArguments(job, repo, ...args)) : undefined;
}

/** The generated file is the record that there may be containers, so it goes last. */
export async function removeComposeProject(job: Job, repo: Repo): Promise<void> {
  await runCompose(job, repo, "down", "--volumes", "--remove-orphans", "--rmi", "local");
  rmSync(generatedFile(job, repo), { force: true });
}
