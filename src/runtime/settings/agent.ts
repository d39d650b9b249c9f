import * as z from "zod";
import { modelOverridesSchema } from "../../core/models/schema.js";
import { permissionModes } from "../../core/permissions.js";
import { loginChoices } from "../../core/ports/adapters.js";
import { setting } from "./setting.js";

const cap = z.int().positive();

/** Whose account agents use, what they may do, and how far the built-in one may go. */
export const agentSettings = {
  claude_login: setting(
    () => z.enum(loginChoices),
    "auto",
    "Which account pays for Claude Code. auto prefers a subscription.",
    [],
  ),
  codex_login: setting(() => z.enum(loginChoices), "auto", "The same for Codex.", []),
  sandbox: setting(
    () => z.enum(["required", "auto", "off"]),
    "auto",
    "Whether the project's code runs in a sandbox. auto uses one if there is one. Turn it off for one overlay only.",
    ["required"],
  ),
  permission_mode: setting(
    () => z.enum(permissionModes),
    "prompt",
    "The mode of t3 agent run, and the widest that an agent or a repository's file may choose.",
    ["read-only"],
  ),
  models: setting(
    () => modelOverridesSchema,
    {},
    "Corrections and additions to the table of providers, models and prices.",
    [],
  ),
  max_run_steps: setting(() => cap, 300, "The most replies in one run of the built-in agent.", []),
  max_run_tool_calls: setting(() => cap, 1000, "The most tool calls in one.", []),
  max_run_tokens: setting(() => cap, 10_000_000, "The most tokens in one, leaving out those read from a cache.", []),
};
