import { mkdir, realpath } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { once } from "../../core/async.js";
import { pickVariables } from "../../core/environment.js";
import type { Environment, Launch, Processes } from "../../core/ports/processes.js";
import type { Confinement, Sandbox } from "../../core/ports/sandbox.js";
import { failed } from "../../core/problems.js";
import { loopbackPorts, mirrorVariables, npmMirrorSettings } from "../../core/registries.js";
import { clip, oneLine, shellWord } from "../../core/text.js";
import { bubblewrapArguments, cannotStart, findBubblewrap, listeningSockets } from "./bubblewrap.js";
import { planView, type View } from "./paths.js";
import { listeningPorts, seatbeltProfile } from "./seatbelt.js";
import { browserVariables, cacheVariables, certificateVariables, isProxyVariable } from "./variables.js";

const isMac = process.platform === "darwin";

const sharedFolders = ["/tmp", "/var/tmp", "/run"];

/**
 * The command's variables travel as one, and are unpacked inside. Some, such as NODE_OPTIONS and LD_PRELOAD, would
 * otherwise load the project's code into the programs that start the sandbox.
 */
const UNPACK = ["/bin/sh", "-c", 'eval "$T3_EXPORTS"; unset T3_EXPORTS; exec "$@"', "t3"];

const exportsOf = (env: Environment) =>
  Object.entries(env)
    .flatMap(([name, value]) =>
      value !== undefined && /^[a-z_]\w*$/i.test(name) ? [`export ${name}=${shellWord(value)}`] : [],
    )
    .join("\n");

/** Confines commands with bubblewrap on Linux and Seatbelt on macOS. */
export function createSandbox(processes: Processes, userEnv: Environment, packageRoot: string): Sandbox {
  const bridge = join(packageRoot, "src/adapters/sandbox/bridge");
  const certificates = certificateVariables(userEnv);

  async function viewFor({ program, cwd, env }: Launch, confinement: Confinement): Promise<View> {
    const onPath = env.PATH?.split(delimiter) ?? [];
    const installation = dirname(dirname(process.execPath));
    const expected = [env.HOME, installation, ...onPath, program, ...Object.values(certificates)];
    return planView(confinement, cwd, {
      shared: isMac ? [] : sharedFolders,
      sockets: isMac ? [] : await listeningSockets(),
      essentials: [process.execPath, bridge, join(packageRoot, "package.json")],
      expected: expected.filter((path) => path !== undefined).filter((path) => isAbsolute(path)),
    });
  }

  async function seatbelt(view: View, { reaches, sockets }: Confinement): Promise<string[]> {
    const args = ["-an", "-p", "tcp"];
    const exit = await processes.capture({ program: "/usr/sbin/netstat", args, cwd: "/", env: {} });
    if (exit.code !== 0) throw cannotStart(oneLine(exit.log));
    const real = await Promise.all(sockets.map((path) => realpath(path).catch(() => path)));
    return ["-p", seatbeltProfile(view, { reaches, sockets: real }, listeningPorts(exit.stdout))];
  }

  async function confine(launch: Launch, asked: Confinement): Promise<Launch> {
    const program = isMac ? "/usr/bin/sandbox-exec" : findBubblewrap(processes, userEnv);
    const { allowedHosts, listens, cacheDir } = asked;
    // A port that the command serves is its own, even when it is listed among the ticket's services too.
    const wanted = new Set([...asked.reaches, ...loopbackPorts(allowedHosts)]);
    const reaches = [...wanted].filter((port) => !listens.includes(port));
    const confinement = { ...asked, reaches };

    await mkdir(cacheDir, { recursive: true }).catch((error: unknown) => {
      throw failed("cannot_start", `Could not make the cache ${cacheDir}.`, "Check its folder's permissions.", error);
    });
    const view = await viewFor(launch, confinement);
    const args = isMac ? await seatbelt(view, confinement) : bubblewrapArguments(view, launch.cwd);
    const command = [...UNPACK, launch.program, ...launch.args];
    const T3_EXPORTS = exportsOf({
      ...mirrorVariables(userEnv),
      ...certificates,
      ...browserVariables(userEnv),
      ...pickVariables(launch.env, (name) => !isProxyVariable(name)),
      ...cacheVariables(cacheDir),
      TMPDIR: isMac ? undefined : "/tmp",
    });

    if (!isMac && allowedHosts.length + reaches.length + listens.length === 0) {
      // Bubblewrap dies with its parent, so it needs one that outlives t3 when it is detached.
      const shell = ["-c", '"$@"; exit $?', "t3"];
      return { ...launch, program: "/bin/sh", args: [...shell, program, ...args, ...command], env: { T3_EXPORTS } };
    }
    const npmrc = await npmMirrorSettings(userEnv.HOME || homedir(), userEnv);
    return {
      ...launch,
      program: process.execPath,
      args: [join(bridge, isMac ? "seatbelt.js" : "outside.js"), ...command],
      env: {
        ...pickVariables(userEnv, isProxyVariable),
        ...certificates,
        T3_EXPORTS,
        T3_BRIDGE: JSON.stringify({ program, args, allowedHosts, reaches, listens: [...new Set(listens)], npmrc }),
      },
    };
  }

  async function probe(): Promise<string> {
    const folder = userEnv.TMPDIR || tmpdir();
    // An allowed host brings in the bridge, so that it is tried too. Nothing is sent, and nothing is written.
    const nothing = { writable: [], readOnly: [], hidden: [], reaches: [], sockets: [], listens: [] };
    const launch = { program: "/bin/sh", args: ["-c", "test ! -w /"], cwd: "/", env: {}, timeoutMs: 30_000 };
    const confined = await confine(launch, { ...nothing, allowedHosts: ["probe.invalid"], cacheDir: folder });
    const exit = await processes.capture(confined);
    if (exit.code !== 0) throw cannotStart(clip(oneLine(exit.log), 300));
    return isMac ? "Seatbelt" : "bubblewrap";
  }

  return { probe: once(probe), confine };
}
