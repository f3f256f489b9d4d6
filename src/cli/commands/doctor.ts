import { counted, indented } from "../../run/text.ts";
import { doctor } from "../../setup/doctor/doctor.ts";
import { EXIT, type Handler } from "../reply.ts";

export const handle: Handler<"doctor"> = async (caller) => {
  const diagnosis = await doctor(caller);
  const { ok, checks } = diagnosis;
  return {
    json: diagnosis,
    exit: ok ? EXIT.ok : EXIT.refused,
    pretty(style) {
      const marks = { ok: style.green("✓"), warning: style.yellow("!"), fault: style.red("✗") };
      const width = Math.max(...checks.map(({ check }) => check.length)) + 2;
      const margin = " ".repeat(width + 2);
      const rows = checks.flatMap(({ check, status, message, hint }) => {
        const text = indented(message, margin).trimStart();
        const row = `${marks[status]} ${check.padEnd(width)}${status === "ok" ? style.dim(text) : text}`;
        return hint ? [row, style.cyan(indented(hint, margin))] : row;
      });
      const count = (wanted: string): number => checks.filter(({ status }) => status === wanted).length;
      const warned = count("warning") > 0 ? `, but ${counted(count("warning"), "warning")}` : "";
      return [
        ...rows,
        "",
        ok ? `No fault found${warned}.` : style.bold(`${counted(count("fault"), "fault")} found.`),
      ].join("\n");
    },
  };
};
