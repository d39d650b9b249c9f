import { inDependencyOrder } from "../../core/order.js";
import { fillIn } from "../../core/placeholders.js";
import type { Launch } from "../../core/ports/processes.js";
import { readPorts } from "../../store/stacks.js";
import type { Job } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { fillVariables, placeholderValues, repoVariables } from "../workspace/environment.js";
import { launchOf, runProjectCode, shell, type Site, siteOf } from "../workspace/project-code.js";
import { composeArguments, dockerEnvironment, generateCompose, runCompose, startCompose } from "./compose.js";
import { composeService } from "./view.js";

const READY_COMMAND_TIMEOUT_MS = 10_000;

/** Restarts a service that crashes after it has run for a while. One that cannot start is left to be reported. */
const SUPERVISOR = `while :; do
  began=$(date +%s); "$@"; code=$?
  echo "t3: the service ended with exit code $code"
  [ "$code" -ne 0 ] && [ $(($(date +%s) - began)) -ge 5 ] || kill 0
  sleep 1
done`;

export interface Service {
  name: string;
  checkout: Checkout;
  after: string[];
  timeoutMs: number;
  /** Nothing can tell when it is ready, so it counts as ready if it is still running a moment after it started. */
  isUnprobed: boolean;
  /** What to run in the foreground, once whatever has to come first has been done. */
  prepare(): Promise<Launch>;
  /** Undefined when it is ready, and otherwise why not. */
  probe(): Promise<string | undefined>;
}

export const supervised = (launch: Launch): Launch => ({
  ...launch,
  program: "/bin/sh",
  args: ["-c", SUPERVISOR, "t3", launch.program, ...launch.args],
});

function ownServices(job: Job, checkout: Checkout): Service[] {
  return Object.entries(checkout.repo.config.services).map(([name, config]) => {
    const port = async () => (await readPorts(job.context.store, job.ticket.id)).get(name);
    async function fill(command: string): Promise<[Site, string[]]> {
      const values = await placeholderValues(job);
      const env = {
        ...(config.port && { [config.port]: String(await port()) }),
        ...fillVariables(config.env, values, `${name}: env`),
      };
      return [{ ...siteOf(checkout), env }, shell(fillIn(command, values, name))];
    }
    const { ready } = config;
    return {
      name,
      checkout,
      after: config.after,
      timeoutMs: config.timeout_seconds * 1000,
      isUnprobed: !config.port && typeof ready !== "object",
      async prepare() {
        const [site, argv] = await fill(config.run);
        return launchOf(job, { ...site, listens: config.port ? [(await port()) ?? 0] : [] }, argv);
      },
      async probe() {
        if (typeof ready !== "object")
          return config.port ? (await job.context.adapters.loopback()).probe((await port()) ?? 0, ready) : undefined;
        const { code } = await runProjectCode(job, ...(await fill(ready.command)), {
          timeoutMs: READY_COMMAND_TIMEOUT_MS,
        });
        return code === 0 ? undefined : `${ready.command} exits with ${code}`;
      },
    };
  });
}

/** Compose starts its containers and waits for their health checks. The process that t3 keeps only follows their logs. */
function composeAsService(job: Job, checkout: Checkout): Service {
  const { repo, worktree } = checkout;
  return {
    name: composeService(repo.name),
    checkout,
    after: [],
    timeoutMs: 10_000,
    isUnprobed: false,
    async prepare() {
      const variables = repoVariables(repo, await placeholderValues(job));
      await generateCompose(job, repo, worktree.path, await readPorts(job.context.store, job.ticket.id), variables);
      await startCompose(job, repo);
      return {
        program: "docker",
        args: composeArguments(job, repo, "logs", "--follow", "--no-color"),
        cwd: "/",
        env: dockerEnvironment(job),
      };
    },
    probe: async () =>
      (await runCompose(job, repo, "ps", "--quiet", "--status=running"))?.trim()
        ? undefined
        : "no container is running",
  };
}

/** The ticket's services in the order that they start: containers first, then as the repositories' and their own `after` say. */
export function servicesOf(job: Job, checkouts: readonly Checkout[]): Service[] {
  const containers = checkouts
    .filter(({ repo }) => repo.config.compose)
    .map((checkout) => composeAsService(job, checkout));
  const own = checkouts.flatMap((checkout) => ownServices(job, checkout));
  return [...containers, ...inDependencyOrder(own, `${job.project.overlay.name}: services`)];
}
