import * as z from "zod/mini";
import { commandKeys, expectedExit, expectsSuccess, labelOfScript, scriptKeys } from "../command-keys.ts";
import { defineGate } from "../gate.ts";

export const command = defineGate({
  name: "command",
  summary: "The command ends with the expected exit code, in time.",
  config: () => z.strictObject({ ...scriptKeys(), ...commandKeys(60), expect_exit: expectedExit() }),
  fillings: { run: "code" },
  runsCommand: true,
  holds: expectsSuccess,
  label: (written) => labelOfScript(written.run, written.expect_exit),
  check: async (keys, context) => {
    const { checkCommand } = await import("../commands.ts");
    return checkCommand({ timeout_s: 60, ...keys }, context);
  },
});
