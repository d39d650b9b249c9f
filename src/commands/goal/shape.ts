import * as z from "zod";
import { isoTime } from "../../core/time.js";
import type { Goal } from "../../workflows/plugin/goals.js";

export const goalName = z.string().trim().min(1, "give the goal a name").max(200, "use at most 200 characters");

export const goalShape = z.object({ name: z.string(), check: z.string(), dir: z.string(), created_at: z.string() });

export const describeGoal = ({ name, command, dir, created_at }: Goal): z.output<typeof goalShape> => ({
  name,
  check: command,
  dir,
  created_at: isoTime(created_at),
});
