import * as z from "zod";
import { setting } from "./setting.js";

export const machineSettings = {
  machine_lost_seconds: setting(
    () => z.int().min(5),
    300,
    "How long a machine may be silent before the others take its tickets, in a shared store.",
    [],
  ),
};
