import * as z from "zod";

const position = z.object({ line: z.int() });

/** What t3 reads of a report in the format of mutation-testing-report-schema, which Stryker and others write. */
export const reportSchema = z.object({
  files: z.record(
    z.string(),
    z.object({
      mutants: z.array(
        z.object({
          status: z.string(),
          mutatorName: z.string(),
          replacement: z.string().optional(),
          location: z.object({ start: position }),
        }),
      ),
    }),
  ),
});

export interface ModuleScore {
  path: string;
  killed: number;
  /** The percentage killed, rounded down to a tenth. Null if there was nothing to kill. */
  score: number | null;
  survivors: { line: number; change: string }[];
}

const caught = ["Killed", "Timeout"];
/** These say nothing about the tests. Any other status counts against them. */
const uncounted = ["CompileError", "RuntimeError", "Ignored"];

export function scoreModule({ files }: z.output<typeof reportSchema>, path: string): ModuleScore {
  const mutants = files[path]?.mutants.filter(({ status }) => !uncounted.includes(status)) ?? [];
  const survivors = mutants
    .filter(({ status }) => !caught.includes(status))
    .map(({ location, mutatorName, replacement }) => ({
      line: location.start.line,
      change: replacement ?? mutatorName,
    }))
    .toSorted((one, other) => one.line - other.line);
  const killed = mutants.length - survivors.length;
  return {
    path,
    killed,
    score: mutants.length > 0 ? Math.floor((killed * 1000) / mutants.length) / 10 : null,
    survivors,
  };
}
