import * as z from "zod";
import { feedUrl } from "../../core/learning/jobs.js";
import { setting } from "./setting.js";

/** How t3 gets better with use. Whatever spends money or changes its behaviour unasked is off. */
export const learningSettings = {
  dream_enabled: setting(() => z.boolean(), false, "The worker consolidates memories once a day, after 04:00.", [
    false,
  ]),
  lesson_decay_days: setting(() => z.number().positive(), 180, "How long a lesson that no ticket recalls is kept.", []),
  scheduled_jobs: setting(
    () => z.array(z.string(), { error: 'use a JSON list, such as ["news_scan"]' }),
    [],
    "The rows of t3 jobs list that the worker runs when they are due.",
    [],
  ),
  news_feeds: setting(() => z.array(feedUrl()), [], "The RSS and Atom feeds that news_scan reads.", []),
  contribute: setting(() => z.boolean(), false, "t3 contribute may send general skill changes upstream.", [false]),
  contribute_repo: setting(
    () =>
      z
        .string()
        .regex(/^(\/|~\/)/, "use an absolute path, or one that starts with ~/")
        .nullable(),
    null,
    "Your clone of teatree, or of your fork of it.",
    [],
  ),
};
