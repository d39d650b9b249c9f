import * as z from "zod";
import { setting } from "./setting.js";

const days = z.number().positive().max(365);

/** Whether t3 may propose changes to itself, and how they are judged. */
export const experimentSettings = {
  directives_enabled: setting(() => z.boolean(), false, "Directives are interpreted, and applied once you approve.", [
    false,
  ]),
  experiments_enabled: setting(
    () => z.boolean(),
    false,
    "t3 proposes experiments, and runs those that you approve. Set it for an overlay.",
    [false],
  ),
  proposal_samples: setting(
    () => z.int().min(5).max(100),
    20,
    "How many tickets from before a directive or an experiment are compared with as many from after it.",
    [],
  ),
  proposal_days: setting(() => days, 14, "The longest that one is measured for.", []),
  experiment_cadence_days: setting(() => days, 7, "The least time between two experiments' proposals.", []),
};
