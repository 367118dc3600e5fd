// Generated from `src/protocol`: run `UPDATE_DOCS=1 cargo test --lib`.

export type Ability = "alarm" | "followUp" | "inject" | "pauseGoal" | "endChild" | "keep" | "intercept" | "report" | "move" | "sleep" | "abortableWait" | "terminalWait" | "screen" | "kill" | "restore" | "read" | "putBack" | "pause" | "repeat" | "strip" | "publish" | "unknown";

export type Action = { "do": "watch", maxChars: number, isProgram?: boolean, } | { "do": "refuse", text: string, } | { "do": "endTurn", text: string, } | { "do": "cutProgram" } | { "do": "cancelTurn" } | { "do": "wait", ms: number, job: string, read: JsonValue, pauseAfterMs?: number | null, } | { "do": "pause", text: string, } | { "do": "endWaits" } | { "do": "hint", text: string, } | { "do": "hold", agent: string, timerMs: number | null, } | { "do": "list", agent: string, } | { "do": "release", agent: string, message: Notice | null, } | { "do": "wake", message: string, } | { "do": "park" } | { "do": "show", agent: string, text: string, } | { "do": "reply", ok: boolean, text: string, } | { "do": "section", text: string, } | { "do": "warn", text: string, } | { "do": "alarm", agent: string, ms: number | null, } | { "do": "followUp", agent: string, message: Notice, } | { "do": "inject", agent: string, message: Notice, } | { "do": "pauseGoal", agent: string, } | { "do": "endChild", agent: string, } | { "do": "keep", state: string, } | { "do": "intercept", agent: string, } | { "do": "answer", text: string, } | { "do": "fallback", text: string, } | { "do": "screen", needsCall: boolean, } | { "do": "kill", job: string, } | { "do": "restore", message: string, } | { "do": "read", job: string, notice: string | null, } | { "do": "attach", message: Notice, outdates: string | null, } | { "do": "putBack" } | { "do": "repeatable" } | { "do": "repeat", afterMs: number, arguments: JsonValue, } | { "do": "report", text: string, exitCode: number, } | { "do": "movable", asksAtTimeout: boolean, limitMs: number, } | { "do": "move", call: string, marker: string, ranMs: number, } | { "do": "sleep", ms: number, arguments: JsonValue, } | { "do": "abortableWait", value: JsonValue, atOnce: boolean, } | { "do": "terminalWait", terminal: string, atOnce: boolean, } | { "do": "strip", mode: string, headlines: Array<string>, needsPerson: boolean, status: string, jobs: Array<StripJob>, onlyJob: string | null, jobCount: string | null, labels: Record<string, string>, } | { "do": "publish", agent: string, isAlert: boolean, fields: JsonValue, } | { "do": "unknown" };

export type Call = {
/**
 * Unique among the agent's calls.
 */
id: string,
/**
 * The tool's name.
 */
tool: string,
/**
 * Raw, so that arguments too deep to parse spoil only their own call.
 */
arguments: unknown,
/**
 * The id of the `run_code` call that made this one.
 */
program?: string | null,
/**
 * Equal for the calls of one model request.
 */
step?: number | null,
/**
 * The model made other calls in the same request, before or after this one.
 */
hasSiblings?: boolean | null, };

export type CallResult = {
/**
 * The call's id.
 */
id: string,
/**
 * What the model is given.
 */
text: string,
/**
 * The host counts it as an error.
 */
isError: boolean,
/**
 * `text` is only the start of the result.
 */
clipped: boolean,
/**
 * How long a wait really blocked, if that is less than the time since the call was made.
 */
waitedMs?: number | null, };

export type Card = { fields: Array<CardField>, labels: Record<string, string>, };

export type CardField = { key: string, control: "choice" | "seconds" | "lines", label: string, hint: string,
/**
 * Each word that can be chosen, with what the list shows for it.
 */
choices: Array<[string, string]>,
/**
 * The value that is in effect, as it would be typed.
 */
text: string,
/**
 * The value was saved from the card, so the card can reset it.
 */
isSaved: boolean, };

export type Child = "running" | "idle" | "stuck";

export type CompileError = {
/**
 * The parser's message.
 */
message: string,
/**
 * From 1.
 */
line?: number | null,
/**
 * From 0, in UTF-16 units unless `counts_cells`.
 */
column?: number | null,
/**
 * The column counts a terminal's cells, as a rendered caret does.
 */
countsCells: boolean, };

export type Compiled = {
/**
 * `None` if it parses.
 */
error?: CompileError | null, };

export type Event = { "host": { can: Array<Ability>, } } | { "seen": Seen } | { "call": Call } | { "result": CallResult } | { "compacted": { calls: Array<string>, } } | { "inserted": { message: Message, idle: boolean, } } | { "delivered": { source: string, } } | { "claimed": { source: string, } } | { "turnOpening": { messages: Array<Message>, } } | { "step": { messages: Array<Message>, } } | { "jobRead": { job: string, text: string, } } | { "ownCallFailed": Record<symbol, never> } | { "pausable": { call: string, } } | { "looked": CallResult } | { "request": Record<symbol, never> } | { "dropped": { failed: boolean, } } | { "stopping": { turn: number, } } | { "timer": Record<symbol, never> } | { "alarm": Record<symbol, never> } | { "listed": { rows: Array<Listed> | null, } } | { "stopped": Record<symbol, never> } | { "approval": { pending: boolean, } } | { "timedOut": { call: string, } } | { "moved": { job: string, } } | { "output": { job: string, stream: string, text: string, } } | { "jobSettled": Record<symbol, never> } | { "idle": { turnEnd: string, } } | { "foundIdle": Record<symbol, never> } | { "resumed": { past: Array<Past>, } } | { "childStarted": { parent: string | null, } } | { "childEnded": Record<symbol, never> } | { "unloading": Record<symbol, never> } | { "leaving": Record<symbol, never> } | { "kept": { state: string, } } | { "gone": Record<symbol, never> } | { "command": { input: string, } } | { "glance": Record<symbol, never> } | { "stopJob": { job: string, } } | { "cardValues": { saved: object, earlier: object, } } | { "prompt": Record<symbol, never> };

export type Feature = "jobs" | "programs" | "subagents" | "liveAgents" | "outputPeek";

export type Job = {
/**
 * The id that the model knows it by.
 */
id: string,
/**
 * Such as `bash` or `subagent`.
 */
kind: string,
/**
 * Its command, or its description.
 */
label: string,
/**
 * `running`, `stopping`, or any other word once it has settled.
 */
status: string,
/**
 * How it ended, such as `exit code: 1`.
 */
detail?: string | null,
/**
 * The time since it started.
 */
ageMs: number,
/**
 * It will settle without a notice: it has no owner, or counts as reported already.
 */
silent: boolean,
/**
 * How much it has printed in all.
 */
printed?: number | null,
/**
 * How long it ran, once it has settled.
 */
ranMs?: number | null, };

export type Listed = {
/**
 * The subagent's id.
 */
id: string,
/**
 * Its name.
 */
label?: string | null,
/**
 * It has a turn open.
 */
running: boolean, };

export type Message = {
/**
 * Unique in its session.
 */
id: string,
/**
 * The source's kind, or the plugin's name where the kind is `plugin`.
 */
source: string,
/**
 * It waits for a turn of its own, not for the next step.
 */
nextTurn: boolean,
/**
 * The subagent that it comes from.
 */
sender?: string | null,
/**
 * What a client shows of it.
 */
summary?: string | null,
/**
 * The start of its text.
 */
text: string, };

export type ModeChange = {
/**
 * What followed the command. Anything but a mode is ignored.
 */
input: string,
/**
 * In milliseconds since the epoch.
 */
time: number,
/**
 * It was made in the session that this one was branched from or started by.
 */
isInherited: boolean, };

export type Notice = {
/**
 * What the model reads.
 */
text: string,
/**
 * One line for a client to show.
 */
summary: string,
/**
 * The host should put it before the messages that are already pending, if it can.
 */
leads: boolean, };

export type Past = {
/**
 * The call that it is the result of, if it is a result.
 */
call?: Call | null,
/**
 * Who it comes from, if it is a message.
 */
message?: Message | null,
/**
 * It is the text of a `Show`.
 */
isShown?: boolean | null,
/**
 * The goal's new phase, such as `active` or `paused`, if it is a change of the goal.
 */
goalPhase?: string | null,
/**
 * Its text. A long one may be cut to its start and its end.
 */
text: string, };

export type ProgramLimits = {
/**
 * The deadline of a call that names none.
 */
deadlineMs: number,
/**
 * The most that a call's own `timeoutMs` can raise it to, where it can.
 */
maxMs?: number | null, };

export type Seen = {
/**
 * Set for a subagent only.
 */
parent?: string | null,
/**
 * What followed `/wait-guard` earlier in this session, oldest first. It is enough for a host without branches.
 */
pastCommands?: Array<string> | null,
/**
 * Every earlier use of `/wait-guard` or of the strip's mode switch, in any order.
 */
modeChanges: Array<ModeChange>,
/**
 * When the session was created, on the clock of `mode_changes`.
 */
createdAt: number,
/**
 * For each turn since the person last wrote, the sources of the messages that it began with.
 */
pastOpenings: Array<Array<string>>, };

export type Session = {
/**
 * Who drives it.
 */
kind: SessionKind,
/**
 * The host parks job notices instead of waking their owner.
 */
quiet: boolean,
/**
 * The host's own cap on consecutive wakes.
 */
hostWakeCap?: number | null,
/**
 * That cap was set by a person, and is not the host's default.
 */
hostWakeCapChosen: boolean,
/**
 * How long a wait lasts that names no time.
 */
hostDefaultWaitMs?: number | null,
/**
 * The longest wait that the host allows.
 */
hostMaxWaitMs?: number | null,
/**
 * The longest that the host lets a command run.
 */
hostMaxCommandMs?: number | null,
/**
 * The agent can neither start a background job nor read one.
 */
noJobTools: boolean,
/**
 * The agent cannot start a subagent.
 */
cannotDelegate: boolean,
/**
 * Its shell tool takes no `timeoutMs`.
 */
fixedCommandTimeout: boolean,
/**
 * The goal has used all its rounds, so none follows this turn.
 */
lastGoalRound: boolean, };

export type SessionKind = "interactive" | "headless" | "subagent" | "client";

export type Settings = {
/**
 * The path of the file that a person edits.
 */
file?: string | null,
/**
 * Why a later block failed to load, if the host went back to this one.
 */
rejected?: string | null,
/**
 * The path of the file in which release 0.3.0 saved the values of the settings card.
 */
cardFile?: string | null, };

export type Setup = {
/**
 * Lines for stderr about the config.
 */
problems: Array<string>,
/**
 * The adapter has a case for every action, so it has every ability.
 */
abilities: Array<Ability>,
/**
 * Whether the core wants the event `Output`.
 */
watchesOutput: boolean,
/**
 * The fixed text of the system-prompt section, if there is one.
 */
policy?: string | null, commandDescription: string, jobTool: string,
/**
 * The argument by which that tool takes a job's id.
 */
jobArgument: string, programTool: string, subagentTool: string, shellTools: [string, string], personSources: [string, string, string],
/**
 * The cap on wakes that host 0.1 fills in when no one sets it.
 */
defaultHostWakes: number,
/**
 * Larger arguments are left out. This is more than a model can write in one call.
 */
maxArgumentChars: number,
/**
 * How much is sent of a job's label, of a message's text and of a result that is to be quoted.
 */
excerptChars: number,
/**
 * How long a held turn waits for the plugin to come back from a reload.
 */
reloadMs: number, alertCommand: Array<string>,
/**
 * How long that program may run.
 */
alertLimitMs: number, decisionLog?: string | null,
/**
 * The words that the strip's mode switch may send.
 */
modes: Array<string>, };

export type StripJob = {
/**
 * The id to send in `StopJob`.
 */
id: string,
/**
 * How long it has been running, in words.
 */
state: string,
/**
 * Its whole command, as plain text.
 */
command: string, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export interface Facts {
  job(agent: string, id: string): Job | null | undefined;
  jobs(agent: string): Array<Job> | null | undefined;
  session(agent: string): Session | null | undefined;
  inbox(agent: string): Array<Message> | null | undefined;
  child(agent: string): Child | null | undefined;
  label(agent: string): string | null | undefined;
  shown(agent: string, call: string): string | null | undefined;
  goal(agent: string): boolean | null | undefined;
  answer(agent: string): string | null | undefined;
  answeredTurn(agent: string): number | null | undefined;
  unread(agent: string): Array<string> | null | undefined;
  dropped(agent: string): Array<Message> | null | undefined;
  canMove(agent: string, call: string): boolean | null | undefined;
  programLimits(): ProgramLimits | null | undefined;
  compile(code: string): Compiled | null | undefined;
  settings(): Settings | null | undefined;
  clientLanguage(agent: string): string | null | undefined;
  missingInternals(): Array<string> | null | undefined;
  missing(): Array<Feature> | null | undefined;
}
