import { historyOf } from "../directive/shape.js";

export const command = historyOf("experiment");
