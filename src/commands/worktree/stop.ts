import { stopServices } from "../../workflows/services/stack.js";
import { workspaceStep } from "./shape.js";

export const command = workspaceStep("The ticket keeps its ports and databases.", stopServices);
