// A setting that must be made before the SDK builds its schemas. Compiling a parser for each costs
// more at start-up than it saves on the few messages of a session.
import { config } from "zod/v4/core";

config({ jitless: true });
