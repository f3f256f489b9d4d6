import { cpSync } from "node:fs";
import { join } from "node:path";
import { type Folder, PACKAGE, type Sandbox } from "./sandbox.ts";

/** A folder that holds this build as tgp.tgz, for a CI job to install. */
export function packed(box: Sandbox): Folder {
  const packing = box.folder("pack");
  for (const part of ["bin", "hooks", "workflows", "docs", "dist", "package.json"]) {
    const filter = (path: string) => !path.endsWith("cache");
    cpSync(join(PACKAGE, part), packing.path(`package/${part}`), { recursive: true, filter });
  }
  packing.exec("tar", ["czf", "tgp.tgz", "package"]);
  return packing;
}
