import type { ModelOverrides } from "../models/schema.js";
import type { RunnerSpec } from "../runner-spec.js";
import type { Agent } from "./agent.js";
import type { FeedReader } from "./feeds.js";
import type { Forge, ForgeOptions, HostedForge, HostedRepo } from "./forge.js";
import type { Git, GitRepository } from "./git.js";
import type { Graph } from "./graph.js";
import type { LocalForgeRecords } from "./local-forge.js";
import type { Loopback } from "./loopback.js";
import type { Model, ModelChoice } from "./model.js";
import type { Notion } from "./notion.js";
import type { PostgresServer } from "./postgres.js";
import type { Processes } from "./processes.js";
import type { Runner } from "./runner.js";
import type { Sandbox } from "./sandbox.js";
import type { SecretScanner } from "./secrets.js";
import type { Slack, SlackOptions } from "./slack.js";
import type { SourceParser } from "./syntax.js";

export const loginChoices = ["auto", "subscription", "api_key"] as const;

export type LoginChoice = (typeof loginChoices)[number];

export interface RunnerSettings {
  claude_login: LoginChoice;
  codex_login: LoginChoice;
  models: ModelOverrides;
}

/** The outside world. Each part is loaded on first use, so that a command pays only for what it touches. */
export interface Adapters {
  processes(): Promise<Processes>;
  git(): Promise<Git>;
  loopback(): Promise<Loopback>;
  postgres(adminUrl: string): Promise<PostgresServer>;
  /** In memory, unless there is a file. */
  withGraph<T>(file: string | undefined, work: (graph: Graph) => Promise<T>): Promise<T>;
  sourceParser(): Promise<SourceParser>;
  secretScanner(): Promise<SecretScanner>;
  feedReader(): Promise<FeedReader>;
  hostedForge(repo: HostedRepo, token: string, options: ForgeOptions): Promise<HostedForge>;
  slack(token: string, options: SlackOptions): Promise<Slack>;
  notion(apiUrl: string, token: string): Promise<Notion>;
  localForge(name: string, repository: GitRepository, records: LocalForgeRecords): Promise<Forge>;
  runner(spec: RunnerSpec, settings: RunnerSettings): Promise<Runner>;
  sandbox(): Promise<Sandbox>;
  /** Throws a `Failure` when the provider is not set up. Sends nothing. */
  model(choice: ModelChoice): Promise<Model>;
  agent(): Promise<Agent>;
}
