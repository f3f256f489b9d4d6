import { accessSync, constants, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { assertGitIsRecent, gitVersion, localFolder } from "../../git/repository.ts";
import { counted } from "../../run/text.ts";
import { readCatalog } from "../../store/catalog.ts";
import { assertWritable, readOnly } from "../../store/local.ts";
import { RUNS, runRef } from "../../store/refs.ts";
import { shownPath } from "../file-changes.ts";
import { type DoctorCheck, fault, fine, orFine } from "./check.ts";

const OLDEST_NODE = [20, 19] as const;
// Git holds a ref's lock for milliseconds.
const STALE_MS = 10_000;

export const versions: DoctorCheck = ({ repo }) => {
  const { node } = process.versions;
  const [major = 0, minor = 0] = node.split(".").map(Number);
  if ((major - OLDEST_NODE[0] || minor - OLDEST_NODE[1]) < 0) {
    return [fault(`Node ${node} is too old for tgp.`, `Install Node ${OLDEST_NODE.join(".")} or newer.`)];
  }
  const git = gitVersion(repo);
  assertGitIsRecent(repo, git);
  return fine(`Node ${node}, git ${git.join(".")}`);
};

export const gitFolder: DoctorCheck = ({ repo }) => {
  assertWritable(repo);
  // After a single call under sudo, these may belong to root.
  for (const folder of [localFolder(repo), localFolder(repo, "runs"), join(repo.commonDir, RUNS)].filter(existsSync)) {
    try {
      accessSync(folder, constants.W_OK);
    } catch {
      throw readOnly({ ...repo, commonDir: folder });
    }
  }
  return fine("writable");
};

export const refspecs: DoctorCheck = ({ repo }) => {
  const settings =
    repo.maybe(["config", "-z", "--get-regexp", "^remote\\..*\\.(fetch|push|mirror)$"])?.split("\0") ?? [];
  const findings = settings.filter(Boolean).map((setting) => {
    const [key = "", value = "true"] = setting.split("\n");
    const hint = `tgp sync moves runs safely. Take the setting out: git config --fixed-value --unset-all ${key} '${value}'`;
    const [before = "", after] = value.replace(/^\+/, "").split(":").at(-1)?.split("*") ?? [];
    const reachesRuns =
      (key.endsWith(".push") || value.includes(":")) &&
      (before.startsWith(RUNS) || (after === "" && RUNS.startsWith(before)));
    if (key.endsWith(".fetch")) {
      return (
        reachesRuns && fault(`With ${key} = ${value}, git fetch can delete or rewind runs that are not pushed.`, hint)
      );
    }
    const forces = key.endsWith(".mirror") ? /^(true|yes|on|1)$/i.test(value) : reachesRuns && value.startsWith("+");
    return forces && fault(`With ${key} = ${value}, git push can delete or rewind other people's runs.`, hint);
  });
  return orFine(findings, "no refspec can delete a run");
};

export const locks: DoctorCheck = ({ repo }) => {
  const refs = join(repo.commonDir, "refs", "tgp");
  const own = existsSync(refs)
    ? readdirSync(refs, { recursive: true, encoding: "utf8" }).map((name) => join(refs, name))
    : [];
  const shared = ["packed-refs.lock", "reftable/tables.list.lock"].map((name) => join(repo.commonDir, name));
  const stale = [...own, ...shared]
    .filter((path) => path.endsWith(".lock"))
    .filter((path) => Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > STALE_MS);
  const hint = "If no git process is running, delete that file.";
  return orFine(
    stale.map((path) => fault(`A killed git process left ${shownPath(repo.root, path)} behind.`, hint)),
    "none left behind",
  );
};

export const runs: DoctorCheck = async ({ repo }) => {
  const { runs, unreadable } = await readCatalog(repo);
  const findings = unreadable.map(({ run_id, error }) => {
    const drop = error.code === "RUN_CORRUPT" ? ` To give it up: git update-ref -d ${runRef(run_id)}` : "";
    return fault(`Run ${run_id} cannot be read. ${error.message}`, `${error.hint}${drop}`);
  });
  return orFine(findings, runs.length > 0 ? `${counted(runs.length, "run")}, all readable` : "none yet");
};
