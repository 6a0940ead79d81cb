// Written by `adrl install opencode`, which replaces this file.
import { execFile, spawnSync } from "node:child_process"

const LAUNCHER = %LAUNCHER%
const TOOLS = %TOOLS%

export const Adrl = async ({ client, directory }) => {
  const [program, ...words] = [...LAUNCHER, "hook", "opencode"]
  const options = { cwd: directory, timeout: 120_000 }
  const briefings = new Map()
  const lastWords = new Map()
  const forResults = new Map()
  const subagents = new Set()

  const event = (name, session, fields) =>
    JSON.stringify({ hook_event_name: name, session_id: session, cwd: directory, ...fields })

  // Whatever goes wrong in adrl or its launcher, opencode carries on.
  const read = (output) => {
    try {
      const { systemMessage: message, hookSpecificOutput } = JSON.parse(output)
      if (message) client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {})
      return hookSpecificOutput ?? {}
    } catch {
      return {}
    }
  }
  const send = (...parts) =>
    new Promise((resolve) => {
      const child = execFile(program, words, options, (_, output) => resolve(read(output)))
      child.stdin.on("error", () => {}).end(event(...parts))
    }).catch(() => ({}))
  const briefing = (session) => {
    if (!briefings.has(session)) briefings.set(session, send("SessionStart", session))
    return briefings.get(session)
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const { additionalContext } = sessionID ? await briefing(sessionID) : {}
      if (additionalContext) system.push(additionalContext)
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      await briefing(sessionID)
      const typed = parts.find((part) => part.type === "text" && !part.synthetic)
      if (!typed) return
      const fields = { prompt: typed.text, source: subagents.has(sessionID) ? "system" : "user" }
      const { additionalContext: text } = await send("UserPromptSubmit", sessionID, fields)
      if (text) parts.push({ ...typed, id: `${typed.id}adrl`, text, synthetic: true })
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!TOOLS.includes(tool)) return
      const reply = await send("PreToolUse", sessionID, { tool_name: tool, tool_input: args })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
      if (reply.additionalContext) forResults.set(callID, reply.additionalContext)
    },
    "tool.execute.after": async ({ callID }, result) => {
      if (forResults.has(callID)) result.output += `\n\n${forResults.get(callID)}`
      forResults.delete(callID)
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      lastWords.set(sessionID, text)
    },
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID ?? properties?.info?.id
      if (type === "session.created" && properties.info?.parentID) subagents.add(session)
      if (type === "session.compacted") briefings.delete(session)
      if (type === "session.idle" && lastWords.has(session) && !subagents.has(session)) {
        // `opencode run` exits on this event, without waiting for a promise.
        const input = event("Stop", session, { last_assistant_message: lastWords.get(session) })
        lastWords.delete(session)
        read(spawnSync(program, words, { ...options, input }).stdout)
      }
    },
  }
}
