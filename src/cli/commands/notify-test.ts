import { wantedKinds } from "../../app/call/notices.ts";
import { oneLine } from "../../run/text.ts";
import { deliver } from "../../system/notifier.ts";
import { readSettings } from "../../system/settings.ts";
import { warningLines } from "../pretty.ts";
import { EXIT, type Handler } from "../reply.ts";

/** It sends whatever the settings say, and reports them, so that one call shows why a run was silent. */
export const handle: Handler<"notify-test"> = async ({ env }) => {
  const sample = { kind: "test", title: "tgp", body: "This is how tgp tells you that a run needs you", url: "" };
  const delivery = await deliver(sample, env);
  const events = wantedKinds(env);
  const { problem } = readSettings(env);
  const warnings = problem ? [problem] : undefined;
  return {
    json: { ...delivery, events, warnings },
    exit: delivery.ok ? EXIT.ok : EXIT.refused,
    pretty: (style) =>
      [
        delivery.ok ? `${style.green("✓")} ${delivery.program} accepted it` : `${style.red("✗")} ${delivery.error}`,
        `Runs notify on: ${events.join(", ") || "nothing (see TGP_NOTIFY, and notify in config.json)"}`,
        style.dim(`Log: ${oneLine(delivery.log)}`),
        ...warningLines(warnings, style),
      ].join("\n"),
  };
};
