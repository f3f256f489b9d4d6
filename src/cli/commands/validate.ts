import { validate } from "../../app/project/templates.ts";
import { counted, printable } from "../../run/text.ts";
import { EXIT, type Handler } from "../reply.ts";

export const handle: Handler<"validate"> = async (caller, input) => {
  const validation = await validate(caller, input);
  const { template, errors } = validation;
  return {
    json: validation,
    exit: template ? EXIT.ok : EXIT.refused,
    pretty: (style) =>
      template
        ? `${style.green("✓")} ${template.id}: ${counted(template.stages, "stage")}, ${counted(template.tasks, "task")}; gates: ${template.gate_types.join(", ")}`
        : errors.map((error) => `${style.red("✗")} ${printable(error)}`).join("\n"),
  };
};
