import * as z from "zod";
import { triageVerdicts } from "../../core/maintainer.js";
import type { Phase } from "../../core/ports/runner.js";

const words = z.string().trim().min(1).max(100_000);

const finding = z.object({
  message: words.describe("What is wrong, why it matters, and what would fix it"),
  path: z.string().nullish(),
  line: z.int().nullish(),
});

const sentence = z.string().trim().min(1).max(10_000);

const skillChange = z.object({
  skill: sentence.describe("Its name, such as code, test or review"),
  text: sentence.describe("One paragraph to add to it"),
  general: z.boolean().nullish().describe("It would hold in any project, and names nothing of this one"),
});

const issueAdvice = z.object({
  issue: z.int(),
  reason: sentence.describe("Posted on the issue, for its reporter to read"),
  labels: z.array(z.string().max(100)).max(10).nullish().describe("Existing labels to add"),
  close: z.boolean().nullish(),
  into: z.int().nullish().describe("The open issue that takes over its ideas. It is then closed"),
});

/** What each phase must produce. */
export const resultSchemas = {
  triage: z.object({
    issue: z.int().nullish().describe("The number of the issue that you judged"),
    verdict: z.enum(triageVerdicts),
    rationale: words,
    plan: z.string().max(100_000).nullish().describe("For easy and complex"),
    reply: z.string().max(20_000).nullish().describe("For declined: a draft for the reporter"),
    missing: z.array(z.string().max(1000)).max(20).nullish().describe("What the reporter should add"),
  }),
  plan: z.object({
    plan: words.describe("The plan, in Markdown"),
    repos: z.array(z.string()).nullish().describe("The repositories to change or run, if there are several"),
  }),
  code: z.object({
    summary: words.describe("What the whole branch changes and why, for the pull request's description"),
    title: z.string().max(200).nullish().describe("For the pull request, if the ticket's own would not do"),
    commit_message: z.string().max(10_000).nullish().describe("For this round's edits, in the repository's style"),
  }),
  review: z.object({
    verdict: z.enum(["approve", "changes"]),
    findings: z.array(finding).max(500),
    summary: z.string().max(100_000).nullish().describe("What you checked, in a sentence or two"),
  }),
  retro: z.object({
    lessons: z.array(words).max(100),
    skill_changes: z.array(skillChange).max(3).nullish().describe("Only where a skill itself led the work astray"),
  }),
  job: z.object({
    summary: words.describe("What you looked at and found, in a sentence or two"),
    tickets: z
      .array(z.object({ title: sentence, body: sentence }))
      .max(20)
      .nullish(),
    issues: z.array(issueAdvice).max(200).nullish(),
    lessons: z.array(sentence).max(20).nullish(),
  }),
  answer: z.object({
    reply: z.string().max(3000).nullish().describe("The reply, in Slack's formatting. Null if none is called for"),
  }),
} satisfies Record<Phase, z.ZodObject>;

export type PhaseResult<P extends Phase> = z.output<(typeof resultSchemas)[P]>;

const asking = z.object({
  question: z
    .string()
    .nullish()
    .describe("Only if you cannot go on without a person. All other fields are then ignored"),
  more_questions: z.array(z.string()).nullish().describe("Any others that need an answer of their own"),
});

/** Any phase may ask instead. Empty if this result does not. */
export function questionsIn(result: unknown): string[] {
  const { question, more_questions } = asking.safeParse(result).data ?? {};
  return [...new Set([question, ...(more_questions ?? [])].flatMap((text) => words.safeParse(text).data ?? []))];
}

/** As a runner is given it. */
export function jsonSchemaOf(result: z.ZodType): Record<string, unknown> {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(result, { io: "input" });
  return schema;
}

export const resultJsonSchema = (phase: Phase) =>
  jsonSchemaOf(z.object({ ...resultSchemas[phase].shape, ...asking.shape }));

export const describeFindings = (findings: PhaseResult<"review">["findings"]): string =>
  findings
    .map(({ path, line, message }) => `- ${path ? `${path}${line ? `:${line}` : ""}: ` : ""}${message}`)
    .join("\n");
