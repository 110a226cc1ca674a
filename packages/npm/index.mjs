// The client of `ordain serve`, with the program that comes with this package.

import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

import { Client as AnyClient } from "./client.mjs";

export * from "./client.mjs";

/** The path of the native program for this system. */
export const binary = findProgram();

/** The program comes in a package of its own. If that is missing, starting the returned path fails and names it. */
function findProgram() {
  const file = `ordain-${process.platform}-${process.arch}/ordain${process.platform === "win32" ? ".exe" : ""}`;
  try {
    return createRequire(import.meta.url).resolve(file);
  } catch {
    return fileURLToPath(new URL(`../${file}`, import.meta.url));
  }
}

/** A client that starts the packaged program, unless it is given another. */
export class Client extends AnyClient {
  /**
   * @param {string} [program]
   * @param {{timeout?: number}} [options] How many milliseconds a call may take before ordain is stopped.
   */
  constructor(program = binary, options) {
    super(program, options);
  }
}
