import { sync } from "../../app/project/sync.ts";
import { counted, indented, listed, oneLine } from "../../run/text.ts";
import { troubleOf } from "../../store/sync.ts";
import type { SyncOutcome } from "../../store/sync-plan.ts";
import { EXIT, type Handler, type Style } from "../reply.ts";

const MOVES = ["pushed", "fetched", "fast_forwarded", "archived"] as const;
const MOST_TROUBLES = 10;

export const handle: Handler<"sync"> = async (caller, input) => {
  const report = await sync(caller, input);
  const { runs, remote, up_to_date } = report;
  return {
    json: report,
    exit: report.ok ? EXIT.ok : EXIT.refused,
    pretty(style) {
      const moves = MOVES.flatMap((move) => {
        const ids = runs.filter(({ outcome }) => outcome === move).map(({ run_id }) => run_id);
        return ids.length > 0 ? [`${style.green(move.replace("_", "-"))} ${listed(ids)}`] : [];
      });
      const troubles = runs.flatMap((run) => troubleText(run, style));
      const unshown = troubles.length - MOST_TROUBLES;
      const level = up_to_date + runs.filter((run) => !("error" in run)).length;
      return [
        ...moves,
        ...troubles.slice(0, MOST_TROUBLES),
        ...(unshown > 0 ? [`and ${unshown} more: tgp sync --json`] : []),
        style.dim(`${counted(level, "run")} up to date with ${oneLine(remote)}`),
      ].join("\n");
    },
  };
};

function troubleText(run: SyncOutcome, style: Style): string[] {
  const trouble = troubleOf(run);
  const paint = run.outcome === "conflict" ? style.yellow : style.red;
  return trouble ? [`${paint(run.outcome)} ${oneLine(trouble.message)}\n${indented(trouble.hint, "  ")}`] : [];
}
