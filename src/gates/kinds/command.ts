import * as z from "zod/mini";
import { defineGate } from "../gate.ts";
import { commandKeys, expectedExit, expectsSuccess, labelOfScript, scriptKeys } from "../keys.ts";

const TIMEOUT_S = 60;

export const command = defineGate({
  name: "command",
  summary: "The command ends with the expected exit code, in time.",
  config: () => z.strictObject({ ...scriptKeys(), ...commandKeys(TIMEOUT_S), expect_exit: expectedExit() }),
  fillings: { run: "code" },
  runsCommand: true,
  holds: expectsSuccess,
  precedesWork: ({ expect_exit }) => expect_exit === "nonzero",
  label: (written) => labelOfScript(written.run, written.expect_exit),
  check: async (keys, context) => {
    const { checkCommand } = await import("../commands.ts");
    return checkCommand({ timeout_s: TIMEOUT_S, ...keys }, context);
  },
});
