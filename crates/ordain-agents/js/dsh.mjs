// The dsh plugin. Before each model request it shows ordain what the session's log says the model has, and adds the
// message that comes back. Neither side keeps anything, so a resume, a fork, a compaction and a crash are all alike.

import { randomUUID } from "node:crypto";

import { Client, once } from "./client.mjs";

/**
 * The parts of dsh's plugin interface that are used here.
 * @typedef {{kind: string} & Record<string, unknown>} Source
 * @typedef {{id: string, role: "user", content: {type: "text", text: string}[], source: Source}} Message
 * @typedef {object} Session
 * @property {{id: string, cwd?: string}} header
 * @property {readonly {type: string, data: any}[]} events
 * @property {{nodes: readonly number[]}} surface The events that the model sees.
 * @property {(type: string, message: Message, placing: object) => void} append
 * @typedef {{session: Session, inject: (message: Message) => void}} Agent
 * @typedef {object} Instance One running plugin.
 * @property {{beforeOrdain?: object}} config
 * @property {object} ctx
 * @property {(config: object, isTransient: boolean) => unknown} update
 * @typedef {Record<symbol, (listener: object) => boolean>} Audience Tells which plugins hear an agent's events.
 * @typedef {object} Context
 * @property {(event: string, listener: (...args: any[]) => unknown, options?: {prepend: boolean}) => void} on
 * @property {(start: () => () => unknown) => void} effect
 * @property {{values: () => Iterable<{name?: string, fibers: Iterable<Instance>}>}} registry
 */

const BUILT_IN = "agent-instructions";
const SOURCES = new Set(["ordain", BUILT_IN, "skill-catalog"]);

/**
 * The plugin that calls this ordain program.
 * @param {string} binary
 */
export function plugin(binary) {
  return {
    name: "ordain",
    /**
     * @param {Context} ctx
     * @param {object} [config]
     */
    apply(ctx, config) {
      const ordain = new Client(binary);
      const loaders = new BuiltInLoaders(ctx);
      const tell = once(console.error);
      ctx.effect(() => async () => {
        ordain.close();
        await loaders.restart();
      });
      deliver(ctx, { ordain, loaders, tell, config });
      guard(ctx, { ordain, tell });
    },
  };
}

/**
 * Brings instructions to each model request.
 * @param {Context} ctx
 * @param {{ordain: Client, loaders: BuiltInLoaders, tell: (notice: string) => void, config?: object}} parts
 */
function deliver(ctx, { ordain, loaders, tell, config }) {
  /** @type {WeakMap<Session, number>} Where the tool calls begin that ordain failed to hear of. */
  const backlog = new WeakMap();

  /**
   * The messages for a request, with ordain's in place of the built-in loader's; `undefined` if ordain fails.
   * @param {Audience} audience
   * @param {Session} session
   * @param {Message[]} proposed
   */
  async function complete(audience, session, proposed) {
    const { events, surface } = session;
    const since = backlog.get(session) ?? events.findLastIndex(({ type }) => type === "step/start");
    const others = proposed.filter(({ source }) => source.kind !== BUILT_IN);
    const known = surface.nodes.map((seq) => events[seq]).filter(({ type }) => type === "user/message");
    const conversation = {
      cwd: session.header.cwd ?? process.cwd(),
      loader: loaders.settingsFor(audience),
      config,
      sources: [...known.map(({ data }) => data), ...others].map(({ source }) => source).filter(isOfInterest),
      calls: successfulCalls(events.slice(since + 1)),
    };
    try {
      const { message, receipt, notices } = await ordain.insist("sync", { agent: "dsh", conversation });
      notices.forEach(tell);
      backlog.delete(session);
      await loaders.stop();
      if (!message) return others;
      const changes = message.changes.map(({ action, path }) => ({ action, path }));
      return [...others, say(message.text, { form: "instructions", baseline: message.baseline, changes, receipt })];
    } catch (error) {
      tell(`ordain: dsh's own loader is standing in (${/** @type {Error} */ (error).message}); run \`ordain install\``);
      backlog.set(session, since);
      await loaders.restart();
      return undefined;
    }
  }

  /**
   * @this {Audience}
   * @param {{agent: Agent, step: number}} event
   * @param {() => Promise<{kind: string, messages: Message[]}>} next
   */
  async function beforeStep(event, next) {
    const decision = await next();
    const makesNoRequest = decision.kind === "reject" || (event.step === 1 && decision.messages.length === 0);
    if (makesNoRequest) return decision;
    const messages = await complete(this, event.agent.session, decision.messages);
    return { ...decision, messages: messages ?? decision.messages };
  }

  /**
   * A request that overflows the context is compacted and sent again within its step.
   * @this {Audience}
   * @param {{agent: Agent}} event
   * @param {() => Promise<{kind: string} | undefined>} next
   */
  async function beforeRetry(event, next) {
    const { session } = event.agent;
    const action = await next();
    const messages = action?.kind === "retry" ? await complete(this, session, []) : undefined;
    for (const message of messages ?? []) session.append("user/message", message, { surfaceOp: "append" });
    return action;
  }

  // Being first in line, these see the conversation after every other plugin, compaction above all, is done with it.
  ctx.on("agent/pre-step", beforeStep, { prepend: true });
  ctx.on("agent/request-error", beforeRetry, { prepend: true });
}

/**
 * Puts each tool call to the rules.
 * @param {Context} ctx
 * @param {{ordain: Client, tell: (notice: string) => void}} parts
 */
function guard(ctx, { ordain, tell }) {
  ctx.on(
    "tools/pre-execute",
    /**
     * @param {{name: string, arguments: unknown, agent?: Agent}} call
     * @param {() => Promise<object>} next
     */
    async ({ name, arguments: input, agent }, next) => {
      const { id, cwd = process.cwd() } = agent?.session.header ?? {};
      const event = { hook_event_name: "PreToolUse", session_id: id, cwd, tool_name: name, tool_input: input };
      const { refusal, context, notices } = await ordain.hook("dsh", event);
      notices?.forEach(tell);
      if (context) agent?.inject(say(context, {}));
      return refusal ? { kind: "deny", reason: refusal } : next();
    },
    { prepend: true },
  );
}

/** The built-in loader, which runs once for a whole profile or once for each agent preset. */
class BuiltInLoaders {
  #ctx;

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
  }

  /**
   * What the user has set for the instance that serves an agent; `undefined` if none does.
   * @param {Audience} audience
   */
  settingsFor(audience) {
    const config = this.#all().findLast(({ ctx }) => audience[Symbol.for("cordis.filter")](ctx))?.config;
    return config?.beforeOrdain ?? config;
  }

  /** Gives each instance no budget, for this process only. */
  stop() {
    return this.#reconfigure((config) => (config.beforeOrdain ? undefined : { maxBytes: 0, beforeOrdain: config }));
  }

  restart() {
    return this.#reconfigure((config) => config.beforeOrdain);
  }

  /** @param {(config: Instance["config"]) => object | undefined} change */
  async #reconfigure(change) {
    const updates = this.#all().map(async (instance) => {
      const config = change(instance.config);
      if (config) await instance.update(config, true);
    });
    // An instance that dsh is shutting down refuses.
    await Promise.allSettled(updates);
  }

  #all() {
    return [...this.#ctx.registry.values()].flatMap(({ name, fibers }) => (name === BUILT_IN ? [...fibers] : []));
  }
}

/** @param {Source} source */
function isOfInterest({ kind }) {
  return SOURCES.has(kind);
}

/**
 * The calls among these events that ended without an error, those made by a script included.
 * @param {Session["events"]} events
 */
function successfulCalls(events) {
  const results = events.filter(({ type }) => type === "tool/result").map(({ data }) => data.message);
  const succeeded = new Set(results.filter(({ content }) => !content[0].isError).map(({ source }) => source.callId));
  return events
    .filter(({ type, data }) => (type === "tool/call" ? succeeded.has(data.callId) : type === "tool/code-dispatch"))
    .flatMap(({ data }) => (data.isError ? [] : [{ name: data.name, arguments: data.arguments }]));
}

/**
 * @param {string} text
 * @param {object} details
 * @returns {Message}
 */
function say(text, details) {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: "ordain", ...details } };
}
