import * as z from "zod";
import { DAY_MS } from "../time.js";

// The schemas are functions, since most commands never meet a job, and making one takes time.

export const feedUrl = () => z.url({ protocol: /^https?$/, error: "use the web address of an RSS or Atom feed" });

/** One row of the table of scheduled jobs. An overlay's row with a built-in's name changes only the keys it gives. */
function jobRow() {
  const text = z.string().trim().min(1);
  return z
    .strictObject({
      about: text,
      skill: text,
      prompt: text,
      every_days: z.number().positive(),
      after_merges: z.int().positive(),
      repos: z.array(text).min(1),
      reads: z.enum(["code", "feeds", "issues"]),
      feeds: z.array(feedUrl()),
      label: text,
      question: text,
      suggests: z.enum(["tickets", "issues", "lessons"]),
      ask: z.boolean(),
    })
    .partial();
}

export type JobRow = z.output<ReturnType<typeof jobRow>>;

const builtInJobs: Record<string, JobRow> = {
  architecture_review: {
    about: "Reads the whole tree for faults of design that no single diff shows",
    skill: "ac-reviewing-codebase",
    every_days: 7,
    after_merges: 25,
  },
  news_scan: {
    about: "Reads your feeds for ideas that the project could use",
    skill: "scanning-news",
    every_days: 1,
    reads: "feeds",
  },
  issue_triage: {
    about: "Recommends what to do with each issue labelled needs-triage",
    skill: "triaging-issues",
    every_days: 1,
    reads: "issues",
    label: "needs-triage",
    suggests: "issues",
  },
  ticket_sweep: {
    about: "Finds open issues that have shipped, or that belong together",
    skill: "sweeping-tickets",
    every_days: 30,
    reads: "issues",
    question: "How many open issues do you want to keep, at most?",
    suggests: "issues",
  },
};

const jobDefaults = { reads: "code", suggests: "tickets", ask: true } as const satisfies JobRow;

export type ScheduledJob = JobRow & Required<Pick<JobRow, keyof typeof jobDefaults>> & { name: string };

export const jobTable = (ofOverlay: Record<string, JobRow>): ScheduledJob[] =>
  Object.keys({ ...builtInJobs, ...ofOverlay }).map((name) => ({
    name,
    ...jobDefaults,
    ...builtInJobs[name],
    ...ofOverlay[name],
  }));

export const overlayJobs = () =>
  z
    .record(z.string().regex(/^[a-z]\w{0,63}$/, "use a name such as docs_check"), jobRow())
    .superRefine((rows, check) => {
      for (const { name, skill, prompt, reads, suggests } of jobTable(rows)) {
        if (!skill && !prompt)
          check.addIssue({ code: "custom", path: [name], message: 'give a "prompt" or a "skill"' });
        if (suggests === "issues" && reads !== "issues")
          check.addIssue({
            code: "custom",
            path: [name],
            message: 'a job that suggests issues needs "reads": "issues"',
          });
      }
    });

/** A job with neither cadence runs only by hand. */
export function isDue({ every_days, after_merges }: JobRow, since: { ms: number; merges: number }): boolean {
  return (
    (every_days !== undefined && since.ms >= every_days * DAY_MS) ||
    (after_merges !== undefined && since.merges >= after_merges)
  );
}
