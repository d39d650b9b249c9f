import type { Confinement } from "../../core/ports/sandbox.js";
import type { Rule, View } from "./paths.js";

const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/** Name and certificate look-ups. The keychain, the pasteboard and the services that start programs are left out. */
const systemServices = [
  "com.apple.bsd.dirhelper",
  "com.apple.logd",
  "com.apple.system.logger",
  "com.apple.system.notification_center",
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.trustd.agent",
  "com.apple.FSEvents",
];

const basics = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)",
  "(allow signal process-info* (target same-sandbox))",
  `(allow mach-lookup ${systemServices.map((name) => `(global-name ${quoted(name)})`).join(" ")})`,
  '(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|ttys[0-9]+|fd/[0-9]+)$"))',
  "(allow system-socket (socket-domain AF_UNIX))",
];

const writableAt = (filter: string) => [
  `(allow file-read-data file-write* ${filter})`,
  `(allow network-bind network-inbound (local unix-socket ${filter}))`,
  `(allow network-outbound (remote unix-socket ${filter}))`,
];

/** Metadata stays readable everywhere, or no path through a hidden folder could be resolved. */
function fileRules({ path, access }: Rule): string[] {
  const filter = `(subpath ${quoted(path)})`;
  if (access === "write") return [...writableAt(filter), `(deny file-write-unlink (literal ${quoted(path)}))`];
  const reading = `(${access === "read" ? "allow" : "deny"} file-read-data ${filter})`;
  return [reading, `(deny file-write* file-write-unlink file-link ${filter})`];
}

/** The ports in the output of `netstat -an -p tcp` that something listens on. */
export const listeningPorts = (netstat: string): number[] => [
  ...new Set(netstat.match(/(?<=\.)\d+(?=\s+\S+\s+LISTEN)/g)?.map(Number)),
];

/**
 * A profile for `sandbox-exec`, in which a later rule overrides an earlier one. Its parameter `TMP` names the command's
 * temporary folder. macOS cannot give a command a loopback of its own, so its own servers are told from the host's by
 * closing the ports that are `busy` before it starts.
 */
export function seatbeltProfile(view: View, open: Pick<Confinement, "reaches" | "sockets">, busy: number[]): string {
  return [
    ...basics,
    ...view.rules.flatMap(fileRules),
    ...writableAt('(subpath (param "TMP"))'),
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote tcp "localhost:*"))',
    ...busy
      .filter((port) => !open.reaches.includes(port))
      .map((port) => `(deny network-outbound (remote tcp "localhost:${port}"))`),
    ...open.sockets.map((path) => `(allow network-outbound (remote unix-socket (path-literal ${quoted(path)})))`),
  ].join("\n");
}
