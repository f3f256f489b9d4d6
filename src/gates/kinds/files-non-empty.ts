import * as z from "zod/mini";
import { counted } from "../../run/text.ts";
import { declaredArtifacts, OUTSIDE } from "../files.ts";
import { defineGate, failed, orNothing, passed } from "../gate.ts";

export const filesNonEmpty = defineGate({
  name: "files_non_empty",
  summary: "No declared artifact is an empty file. Folders pass, and missing paths are left to `artifacts_exist`.",
  config: () => z.strictObject({}),
  readsReport: true,
  label: () => "no declared artifact is empty",
  check: (_keys, context) => {
    const checks = declaredArtifacts(context).flatMap(({ item, stats, outside }) => {
      if (!stats) return [];
      if (outside) return failed(item, OUTSIDE);
      if (stats.isDirectory()) return passed(item, "is a folder");
      return stats.size > 0 ? passed(item, counted(stats.size, "byte")) : failed(item, "is empty");
    });
    return { checks: orNothing(checks, "artifacts", "no declared file exists: nothing to verify") };
  },
});
