import { readdirSync } from "node:fs";
import { mkdir, rmdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shellProfiles } from "../../../core/environment.js";
import { isWithin } from "../../../core/paths.js";
import type { RunRequest } from "../../../core/ports/runner.js";
import { planView, type Rule } from "../../sandbox/paths.js";
import { cacheVariables } from "../../sandbox/variables.js";
import { npmMirrorFile } from "../run.js";
import { keyVariables } from "./login.js";

/** Each of these acts outside the sandbox, loads someone's code, or spends tokens that the run's log would miss. */
const unwanted = [
  "apps browser_use computer_use daemon_auto_start goals hooks image_generation memories multi_agent multi_agent_v2",
  "plugins shell_snapshot skill_mcp_dependency_install tool_suggest unbounded_connection_retries",
].flatMap((line) => line.split(" "));

const isolation = {
  approval_policy: "never",
  allow_login_shell: false,
  web_search: "disabled",
  project_doc_max_bytes: 0,
  agents: { enabled: false },
  skills: { include_instructions: false, bundled: { enabled: false } },
  analytics: { enabled: false },
  check_for_update_on_startup: false,
};

/** Codex sends loopback to its proxy too, where a command's own servers cannot be reached. */
const PRELUDE = "export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1\n";

/** Codex ignores the port, so one port of this machine would open all of them. */
const isElsewhere = (host: string) => !/^(localhost|127\.[\d.]+|0\.0\.0\.0)(:|$)/i.test(host);
const isHostPattern = (host: string) => /^(\*\.)?[\w-]+(\.[\w-]+)*(:\d+)?$/.test(host);

/** Codex cannot open a path for reading inside a denied folder, so what lies beside that path is denied instead. */
function hideAround(folder: string, rules: Rule[]): string[] {
  const inside = rules.filter(({ path }) => path !== folder && isWithin(path, folder));
  if (!inside.some((rule) => rule.access === "read")) return [folder];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.isSymbolicLink())
    .map((entry) => join(folder, entry.name))
    .filter((path) => !inside.some((rule) => rule.path === path))
    .flatMap((path) => hideAround(path, rules));
}

function filesystem(rules: Rule[]) {
  // Written plainly, a path with a bracket in it would be taken for a pattern, and match nothing.
  const literal = (path: string, access: string) => [path, { ".": access }] as const;
  const entries = rules.flatMap(({ path, access }) =>
    access === "hide" ? hideAround(path, rules).map((each) => literal(each, "deny")) : [literal(path, access)],
  );
  return { ":root": "read", ...Object.fromEntries(entries) };
}

/** To keep these from being created, the sandbox mounts over empty folders, which stay if Codex is killed. */
const placeholders = [".agents", ".aws", ".codex", ".git"];

/** The settings that confine a run, and a way to tidy up after it. `folder` is the run's private temporary folder. */
export async function confine(request: RunRequest, codexHome: string, folder: string) {
  const mayWrite = request.access === "write";
  const [tmp, prelude] = [join(folder, "tmp"), join(folder, ".zshenv")];
  await mkdir(tmp, { recursive: true });
  await writeFile(prelude, PRELUDE);

  const { rules } = planView(
    {
      writable: mayWrite ? [request.cwd] : [],
      readOnly: [...request.readOnlyPaths],
      hidden: [...request.hiddenPaths, codexHome, ...(request.env.HOME ? shellProfiles(request.env.HOME) : [])],
      sockets: [],
      cacheDir: tmp,
    },
    request.cwd,
    // Codex runs itself inside the sandbox, and its installer puts it in its home.
    { essentials: [join(codexHome, "packages"), folder], shared: [], sockets: [], expected: [] },
  );
  const hosts = request.allowedHosts.filter((host) => isHostPattern(host) && isElsewhere(host));

  const settings = {
    ...isolation,
    // The proxy is on even with no host to allow: without it, a command cannot so much as open a socket pair.
    features: { ...Object.fromEntries(unwanted.map((name) => [name, false])), network_proxy: mayWrite },
    default_permissions: "t3",
    permissions: {
      t3: {
        filesystem: filesystem(rules),
        network: { enabled: mayWrite, domains: Object.fromEntries(hosts.map((host) => [host, "allow"])) },
      },
    },
    shell_environment_policy: {
      ignore_default_excludes: true,
      exclude: keyVariables,
      set: {
        ...cacheVariables(join(tmp, "cache")),
        npm_config_userconfig: await npmMirrorFile(request, folder),
        TMPDIR: tmp,
        BASH_ENV: prelude,
        ZDOTDIR: folder,
      },
    },
  };

  async function removePlaceholders(): Promise<void> {
    const roots = rules.filter((rule) => rule.access === "write");
    // Only an empty folder can be removed this way.
    for (const { path } of roots) for (const name of placeholders) await rmdir(join(path, name)).catch(() => {});
  }
  return { settings, removePlaceholders };
}
