import * as z from "zod/mini";
import { defineGate } from "../gate.ts";
import { commandKeys, expectedExit, expectsSuccess, labelOfScript, required } from "../keys.ts";

const TIMEOUT_S = 600;

export const commandPasses = defineGate({
  name: "command_passes",
  summary: "The program, started without a shell, ends with the expected exit code, in time.",
  config: () =>
    z.strictObject({
      argv: required(
        z
          .array(z.union([z.string(), z.number(), z.boolean()], "must be a text"))
          .check(z.refine(([program = ""]) => String(program).trim() !== "", "must name a program")),
        "The program and its arguments.",
      ),
      ...commandKeys(TIMEOUT_S),
      expect_exit: expectedExit(),
    }),
  runsCommand: true,
  holds: expectsSuccess,
  precedesWork: ({ expect_exit }) => expect_exit === "nonzero",
  label: ({ argv, expect_exit }) => labelOfScript([argv].flat().join(" "), expect_exit),
  check: async (keys, context) => {
    const { checkCommand } = await import("../commands.ts");
    return checkCommand({ timeout_s: TIMEOUT_S, ...keys, argv: keys.argv.map(String) }, context);
  },
});
