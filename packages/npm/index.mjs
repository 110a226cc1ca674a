// The client of `ordain serve`, with the program that comes in this package.

import { fileURLToPath } from "node:url";

import { Client as AnyClient } from "./client.mjs";

export * from "./client.mjs";

/** The path of the native program for this system. */
export const binary = fileURLToPath(new URL(`native/${process.platform}-${process.arch}/ordain`, import.meta.url));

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
