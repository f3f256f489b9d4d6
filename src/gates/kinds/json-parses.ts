import * as z from "zod/mini";
import { declaredArtifacts, type GateFile, OUTSIDE, readJson } from "../files.ts";
import { defineGate, type Evidence, failed, orNothing, passed, Unverified } from "../gate.ts";

export const jsonParses = defineGate({
  name: "json_parses",
  summary: "Every declared `.json` artifact that exists is valid JSON.",
  config: () => z.strictObject({}),
  readsReport: true,
  label: () => "the declared .json artifacts parse",
  check: (_keys, context) => {
    const results = declaredArtifacts(context)
      .filter(({ path, stats }) => stats && /\.json$/i.test(path))
      .map((file): Evidence => (file.outside ? { checks: [failed(file.item, OUTSIDE)] } : parse(file)));
    const checks = results.flatMap((result) => result.checks);
    const outputs = results.flatMap(({ output }) => output ?? []);
    return {
      checks: orNothing(checks, "artifacts", "no declared .json file exists: nothing to verify"),
      output: outputs.slice(0, 20).join("\n") || undefined,
    };
  },
});

function parse(file: GateFile): Evidence {
  try {
    readJson(file);
    return { checks: [passed(file.item, "is valid JSON")] };
  } catch (error) {
    if (error instanceof Unverified) return error.evidence;
    throw error;
  }
}
