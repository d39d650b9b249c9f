import * as z from "zod";
import { done } from "../../core/problems.js";
import { MAIN_CLONE_GATE } from "../../core/quality/gates.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { runGate } from "../../workflows/quality/run-gate.js";

const limit = (fallback: number, about: string) => z.int().positive().default(fallback).describe(about);

export const command = defineCommand({
  details: "It reads TypeScript, JavaScript and Python in any git repository, and needs no overlay.",
  needs: "read",
  input: z.object({
    name: z.string().describe("One of t3 hook list"),
    paths: z.array(z.string()).default([]).describe("Files or folders; by default every tracked file"),
    exclude: z.array(z.string().min(1)).optional().describe("A glob or folder to leave out, from the repository's top"),
    max_lines: limit(500, "module-health: lines of code in a module"),
    max_public: limit(20, "module-health: public functions and classes in a module"),
    base: z.string().optional().describe("module-health: let a module stay as large as it is at this commit"),
    max_similar: limit(4, "test-shape: tests that differ only in their values"),
  }),
  positional: ["name", "paths"],
  output: z.object({
    gate: z.string(),
    files: z.int(),
    findings: z.array(z.object({ path: z.string(), line: z.int(), message: z.string() })),
  }),

  async run({ exclude = [], ...request }, context) {
    const { next: remedy, ...report } = await runGate(context, { ...request, exclude });
    const value = { gate: request.name, ...report };
    if (report.findings.length === 0) return done(value);
    const message = `${value.gate} has ${count(report.findings.length, "finding")}.`;
    const next = `${remedy} To keep one, put the comment "t3-allow ${value.gate}: REASON" on its line or above it.`;
    return { status: "refused", value, problems: [{ code: "gate_refused", message, next }] };
  },

  render: ({ gate, files, findings }) =>
    findings.map(({ path, line, message }) => `${path}:${line}: ${message}`).join("\n") ||
    `${gate} passes${gate === MAIN_CLONE_GATE ? "" : ` in ${count(files, "file")}`}.`,
});
