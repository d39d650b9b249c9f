import * as z from "zod";
import { isTimeZone, postures, scheduleSchema } from "../../core/posture.js";
import { setting } from "./setting.js";

/** How t3 reaches the user, and how it may speak for them. */
export const presenceSettings = {
  posture: setting(() => z.enum(postures).nullable(), null, "Set by t3 posture. Unset, the schedule decides."),
  posture_until: setting(() => z.iso.datetime().nullable(), null, "When a posture that was set by hand ends."),
  posture_schedule: setting(
    () => scheduleSchema,
    [],
    'A week of postures, as [{"days": "mon-fri", "from": "09:00", "to": "18:00", "posture": "reachable"}].',
  ),
  time_zone: setting(
    () => z.string().refine(isTimeZone, "use a name such as Europe/Vienna").nullable(),
    null,
    "The time zone of the schedule and of the daily caps. Unset, it is this machine's.",
    [],
  ),
  autonomy: setting(
    () => z.enum(["babysit", "notify", "full"]),
    "full",
    "babysit asks before each push, notify tells you of each step that publishes, and full only sends digests. It pins other settings only once you set it.",
    ["babysit"],
  ),
  on_behalf_post_mode: setting(
    () => z.enum(["draft_or_ask", "ask", "immediate"]),
    "draft_or_ask",
    "Whether a post in your name waits for your approval. Only immediate does not.",
    ["draft_or_ask", "ask"],
  ),
  require_human_approval_to_answer: setting(
    () => z.boolean(),
    true,
    "A drafted answer waits for you even when posts are immediate. Setting autonomy to full turns it off.",
    [true],
  ),
  agent_signature: setting(() => z.boolean(), false, "Posts in your name say that an agent sent them.", [true]),
  speak: setting(() => z.boolean(), false, "t3 speak reads text aloud."),
};
