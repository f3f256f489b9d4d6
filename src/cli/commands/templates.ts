import { listTemplates } from "../../app/project/templates.ts";
import { counted, oneLine } from "../../run/text.ts";
import { warningLines } from "../pretty.ts";
import type { Handler } from "../reply.ts";

export const handle: Handler<"workflows"> = async (caller) => {
  const list = await listTemplates(caller);
  return {
    json: list,
    pretty(style) {
      const width = Math.max(0, ...list.templates.map(({ name }) => name.length));
      const rows = list.templates.map(({ name, title, tasks, params }) => {
        const names = Object.entries(params).map(([param, { required }]) => (required ? param : `[${param}]`));
        const facts = [counted(tasks, "task"), ...(names.length > 0 ? [`params: ${names.join(" ")}`] : [])];
        return `${style.bold(oneLine(name).padEnd(width))}  ${oneLine(title)}  ${style.dim(facts.join(", "))}`;
      });
      return [...rows, ...warningLines(list.warnings, style)].join("\n");
    },
  };
};
