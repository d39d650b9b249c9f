import type { Launch } from "./processes.js";

/**
 * What a confined command may do. Paths are absolute, and the deepest one that covers a file decides. Whatever is not
 * named can be read, except the host's temporary and runtime folders: the command has empty ones of its own.
 */
export interface Confinement {
  writable: string[];
  /** Readable but never writable, even inside a writable, hidden or temporary folder: git's metadata. */
  readOnly: string[];
  /** Files or folders, which need not exist. A writable path or the cache may lie inside one. */
  hidden: string[];
  /** `name`, `*.name` or either with `:port`. Only an exact `name:port` may lead to this machine. */
  allowedHosts: string[];
  /** Loopback ports of the host that the command may connect to: the ticket's services and database. */
  reaches: number[];
  /** Unix sockets of the host that it may connect to. */
  sockets: string[];
  /** Ports that it serves, which the host reaches on its own loopback. */
  listens: number[];
  /** Writable, and made if it is missing. Package managers are pointed at it. */
  cacheDir: string;
}

export interface Sandbox {
  /** Runs something confined and names the sandbox. Throws a `Failure`, `sandbox_unavailable`, if there is none. */
  probe(): Promise<string>;
  /**
   * The same command, confined, with its own exit code and standard streams. Any proxy or bridge lives and dies with
   * it, so it can be supervised, detached or given a terminal. It reflects the files that exist now: start it at once.
   */
  confine(launch: Launch, confinement: Confinement): Promise<Launch>;
}
