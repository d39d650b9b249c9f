import { switchLoop } from "./switch.js";

export const command = switchLoop(false);
