import { render } from "preact";
import "./styles/index.css";
import { keepToken, ROUTE } from "./api.ts";
import { RunList } from "./run-list.tsx";
import { RunPage } from "./run-page.tsx";
import { exportedRun, liveRun } from "./source.ts";

const exported = document.getElementById("exported")?.textContent;
if (!exported) keepToken();
const source = exported ? exportedRun(JSON.parse(exported)) : ROUTE.runId && liveRun(ROUTE.runId);
render(source ? <RunPage source={source} /> : <RunList />, document.getElementById("app") ?? document.body);
