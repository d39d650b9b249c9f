import { switchCommand } from "./switch.js";

export const command = switchCommand(false);
