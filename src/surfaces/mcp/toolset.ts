import type { CallToolResult, Tool } from "@modelcontextprotocol/server";

export interface Toolset {
  list(): Promise<Tool[]>;
  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult>;
}

export const reply = (isError: boolean, ...texts: string[]): CallToolResult => ({
  content: texts.map((text) => ({ type: "text", text })),
  isError,
});
