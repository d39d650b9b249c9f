import { historyOf } from "./shape.js";

export const command = historyOf("directive");
