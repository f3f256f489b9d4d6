// Git syncs nothing to disk unless it is told to.
export const FSYNC_SETTING = "core.fsync=loose-object,pack,pack-metadata,reference";

// On macOS and Windows a flush is slow, and git vouches for one flush for a batch of files.
const FSYNC_METHOD = process.platform === "darwin" || process.platform === "win32" ? "batch" : "fsync";

/** Goes before a git command whose writes must outlive a crash. */
export const DURABLE = ["-c", FSYNC_SETTING, "-c", `core.fsyncMethod=${FSYNC_METHOD}`];
