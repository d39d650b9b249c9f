import { richText } from "./workspace.js";

/** Markdown that Notion holds exactly. */
export const everyKind = `# One

Plain, **bold *and* italic**, ~~struck~~, \`code\` and [a link](https://example.com/a).

#### Four

- First
  1. Second
     - [x] Third
       - [ ] Fourth
- Last

> Quoted
>
> - and listed

\`\`\`typescript
const sum = 1 + 1;
\`\`\`

---

| Name | Value |
| - | - |
| a \\| b | **2** |

![A chart](https://example.com/chart.png)`;

/** One property of each type that can be set, and one that cannot. */
export const everyProperty = () => ({
  Notes: { rich_text: richText("") },
  Status: { status: { id: "1", name: "Ready", color: "default" } },
  Size: { select: null },
  Tags: { multi_select: [] },
  Points: { number: null },
  Done: { checkbox: false },
  Due: { date: null },
  Link: { url: null },
  Mail: { email: null },
  Phone: { phone_number: null },
  Owner: { people: [] },
  Blocks: { relation: [] },
  Late: { formula: { type: "boolean", boolean: true } },
});

const id = "0123456789abcdef0123456789abcdef";

/** Each property, what is typed for it, and what it then holds. */
export const everyValue = [
  ["Name", "New *title*", "New *title*"],
  ["notes", "n".repeat(2001), "n".repeat(2001)],
  ["Status", "Done", "Done"],
  ["Size", "Large", "Large"],
  ["Size", "", null],
  ["Tags", "a,b , a", ["a", "b"]],
  ["Points", "-1.50", -1.5],
  ["Done", "yes", true],
  ["Due", "2027-01-31T10:00+01:00/2027-02-01T09:00Z", "2027-01-31T09:00:00.000Z/2027-02-01T09:00:00.000Z"],
  ["Link", "https://example.com/a", "https://example.com/a"],
  ["Mail", "owner@example.com", "owner@example.com"],
  ["Phone", "+1 555 0100", "+1 555 0100"],
  ["Owner", id, [id]],
  ["Blocks", `https://www.notion.so/Other-${id}`, [id]],
];
