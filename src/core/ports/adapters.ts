import type { RunnerSpec } from "../runner-spec.js";
import type { Forge, HostedForge, HostedRepo } from "./forge.js";
import type { Git, GitRepository } from "./git.js";
import type { LocalForgeRecords } from "./local-forge.js";
import type { Loopback } from "./loopback.js";
import type { PostgresServer } from "./postgres.js";
import type { Processes } from "./processes.js";
import type { Runner } from "./runner.js";

export type ClaudeLogin = "auto" | "subscription" | "api_key";

/** The outside world. Each part is loaded on first use, so that a command pays only for what it touches. */
export interface Adapters {
  processes(): Promise<Processes>;
  git(): Promise<Git>;
  loopback(): Promise<Loopback>;
  postgres(adminUrl: string): Promise<PostgresServer>;
  hostedForge(repo: HostedRepo, token: string): Promise<HostedForge>;
  localForge(name: string, repository: GitRepository, records: LocalForgeRecords): Promise<Forge>;
  runner(spec: RunnerSpec, options: { claudeLogin: ClaudeLogin }): Promise<Runner>;
}
