// Times dsh's own instruction loader in the repository that is the working folder, and prints the median in milliseconds.
// Usage: node dsh-loader.mjs PACKAGES (baseline START | cut | idle FOLDERS HISTORY | once)

import assert from "node:assert";
import { createRequire } from "node:module";
import { join } from "node:path";

const [packages, job, ...operands] = process.argv.slice(2);
const locate = createRequire(join(packages, "package.json")).resolve;
/** @param {string} name */
const dsh = (name) => import(locate(`@deepseek-ai/${name}`));

const maxBytes = 131_072;
const dshHome = join(process.cwd(), "../home/.dsh");
const signal = new AbortController().signal;
const loader = await dsh("dsh-agent-instructions");
const context = new (await dsh("cordis")).Context();
for (const service of ["dsh-system-prompt", "dsh-tools"]) await context.plugin((await dsh(service)).default);
await context.plugin((await dsh("dsh-fs-local")).default, { cwd: "/" });

/** @param {() => unknown} action */
async function report(action) {
  const times = [];
  for (const until = performance.now() + 3000; times.length < 20 || (times.length < 1000 && performance.now() < until); ) {
    const start = performance.now();
    await action();
    times.push(performance.now() - start);
  }
  // The first half is the compiler warming up.
  const warm = times.slice(times.length / 2).sort((a, b) => a - b);
  console.log(warm[Math.floor(warm.length / 2)]);
}

/** @param {string} cwd */
async function baseline(cwd) {
  assert((await loader.loadBaselineInstructions({ cwd, dshHome, maxBytes }, context.get("fs"))).text);
}

/**
 * @param {number} folders
 * @param {number} history
 */
async function idle(folders, history) {
  const [{ Inbox, agentEvents }, { Session, SESSION_FORMAT_VERSION: version }, { createUserMessage }] = await Promise.all(
    ["dsh-agent", "dsh-session", "dsh-llm"].map(dsh),
  );
  await context.plugin(loader, { dshHome, maxBytes });
  const session = Session.create("bench", [], { version, id: "bench", createdAt: 0, cwd: process.cwd() });
  const ignore = () => {};
  const inbox = new Inbox(session, { inserted: ignore, discarded: ignore, claimed: ignore });
  const agent = { id: "bench", ctx: context, options: {}, status: "idle", session, inbox };
  const prompt = () => createUserMessage({ content: [{ type: "text", text: "Go on." }], source: { kind: "user" } });
  /** @param {unknown[]} event */
  const log = (...event) => context.emit("session/event", session, session.append(...event));
  let step = 0;

  /**
   * A tool reads a file in this folder, its step ends, and the next begins. Gives how many messages the loader adds.
   * @param {number} folder
   */
  async function turn(folder) {
    log("step/start", { turn: 1, step: ++step });
    const call = { token: Symbol(), name: "read", arguments: { file_path: folder ? `p${folder}/f.txt` : "f.txt" } };
    context.emit("tools/result", { ...call, agent, signal }, { isError: false, content: [] });
    log("step/end", { turn: 1, step });
    const messages = [...inbox.claim("next-step", 1), prompt()];
    const entering = { messages, turn: 1, step: step + 1, signal };
    const decision = await agentEvents(context, agent).waterfall("agent/pre-step", entering, () => ({ kind: "enter", messages }));
    for (const message of decision.messages) log("user/message", message, { surfaceOp: "append" });
    return decision.messages.length - 1;
  }

  for (let folder = 0; folder < folders; folder++) assert.equal(await turn(folder), 1);
  for (let count = 0; count < history; count++) log("user/message", prompt(), { surfaceOp: "append" });
  await report(async () => assert.equal(await turn(folders - 1), 0));
}

if (job === "once") await baseline(process.cwd());
else if (job === "baseline") await report(() => baseline(operands[0]));
else if (job === "idle") await idle(Number(operands[0]), Number(operands[1]));
else {
  const files = [{ absolutePath: "/repo/AGENTS.md", displayPath: "AGENTS.md", content: "- A rule.\n".repeat(92_160) }];
  await report(() => assert.equal(loader.renderWorkspaceContext(files, { maxBytes: 65_536 }).truncated.length, 1));
}
process.exit();
