/** The error that the client throws. */

import type { MissingFiles } from "./values.js";

/** A failed call. `code` is the daemon's, or `connection` or `timeout` for a failure on this side. */
export class ToppleError extends Error {
  override name = "ToppleError";

  constructor(
    readonly code: string,
    message: string,
    readonly details: MissingFiles = {},
  ) {
    super(message);
  }
}
