// The parts of the host that the adapter touches. Whatever differs between generations is optional.

export interface Block {
  type: string;
  text?: string;
}

export interface Source {
  kind: string;
  plugin?: string;
  form?: string;
  summary?: string;
  senderSessionId?: string;
}

export interface Message {
  id: string;
  role: 'user';
  content: Block[];
  source: Source;
}

export interface SessionEvent {
  type: string;
  data: any;
  seq?: number;
  time?: number;
  surfaceOp?: any;
}

export interface Session {
  id?: string;
  header: {
    id: string;
    version?: number;
    origin?: string;
    parentSession?: string;
    delegationDepth?: number;
    seedLength?: number;
    createdAt?: number;
  };
  events?: readonly SessionEvent[];
  ownEvents?(): readonly SessionEvent[];
  snapshotEvents?(): readonly SessionEvent[];
}

export interface Agent {
  id: string;
  status: 'idle' | 'running';
  session: Session;
  inbox: {
    nextStep: Message[];
    nextTurn: Message[];
    remove(id: string): boolean;
    prepend?(queue: string, message: Message): void;
  };
  followup(message: Message): void;
  steer(message: Message): void;
  inject(message: Message): void;
  cancel(cause: object, options: object): void;
}

export interface Exec {
  name: string;
  arguments: any;
  callId: string;
  token: unknown;
  parent?: unknown;
  agent?: Agent;
  signal: AbortSignal;
  toolStep?: unknown;
}

export interface ToolResult {
  isError: boolean;
  content: Block[];
  value?: unknown;
  error?: { message: string };
  additionalContexts?: Message[];
}

export interface ToolDecision {
  kind: string;
  reason?: string;
  value?: unknown;
  content?: Block[];
  feedback?: Block[];
  additionalContexts?: Message[];
}

export interface Fiber {
  ctx?: unknown;
  uid?: number;
  config?: any;
  entry?: { fiber?: Fiber };
}

export interface Context {
  baseUrl?: string;
  fiber?: Fiber;
  on(
    event: string,
    listener: (...args: any[]) => unknown,
    options?: { prepend?: boolean; global?: boolean },
  ): () => void;
  get(service: string): any;
  inject(services: string[], callback: (ctx: any) => void): unknown;
  effect(setup: () => () => void): unknown;
  registry: { values(): Iterable<{ name?: string; fibers?: Iterable<Fiber> }> };
}

// What the Rust core gives. `src/protocol` is the definition.

export interface Call {
  id: string;
  tool: string;
  arguments: unknown;
  program?: string;
  step: number | null;
}

export interface Notice {
  text: string;
  summary: string;
  leads?: boolean;
}

export type WaitAction =
  | { do: 'wait'; ms: number }
  | { do: 'sleep'; ms: number; arguments: object }
  | { do: 'abortableWait'; value: unknown; atOnce: boolean }
  | { do: 'terminalWait'; terminal: string; atOnce: boolean };

export type Action =
  | { do: 'watch'; maxChars: number; ifError?: boolean }
  | { do: 'refuse' | 'hint' | 'answer' | 'fallback' | 'section' | 'warn'; text: string }
  | { do: 'show'; agent: string; text: string }
  | { do: 'cutProgram' | 'cancelTurn' | 'endWaits' | 'park' }
  | WaitAction
  | { do: 'movable'; asksAtTimeout: boolean }
  | { do: 'move'; call: string; marker: string; ranMs: number }
  | { do: 'hold'; agent: string; timerMs: number | null }
  | { do: 'list' | 'pauseGoal' | 'endChild'; agent: string }
  | { do: 'alarm'; agent: string; ms: number | null }
  | { do: 'followUp' | 'inject'; agent: string; message: Notice }
  | { do: 'keep'; state: string }
  | { do: 'release'; agent: string; message: Notice | null }
  | { do: 'wake'; message: string }
  | { do: 'intercept'; agent: string; withoutTools: boolean }
  | { do: 'report'; text: string; exitCode: number }
  | { do: 'reply'; ok: boolean; text: string };

export interface Setup {
  problems: string[];
  capsWakes: boolean;
  watchesOutput: boolean;
  policy: string | null;
  commandDescription: string;
}

export interface NativeGuard {
  setup(): string;
  incidentalArguments(tool: string): string[] | null;
  ignoresStop(agent: string): boolean;
  handle(now: number, agent: string, event: string, ask: (question: string) => string): string;
}

export interface Addon {
  Guard: new (config: string) => NativeGuard;
  runCli(args: string[]): number;
}
