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
    cwd?: string;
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
  concludeTurn?(): void;
}

export interface ToolResult {
  isError: boolean;
  content: Block[];
  value?: unknown;
  error?: { message: string; info?: { code?: string } };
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
  parallel?(event: string, payload: unknown): Promise<void>;
  get(service: string): any;
  inject(services: string[], callback: (ctx: any) => void): unknown;
  effect(setup: () => () => void): unknown;
  registry?: { values(): Iterable<{ name?: string; fibers?: Iterable<Fiber> }> };
}

// The addon. What passes through it is in `protocol.d.ts`.

export interface NativeGuard {
  setup(): string;
  card(language: string): string;
  editCard(edits: string, language: string): string;
  handle(now: number, agent: string, event: string, ask: (question: string) => string): string;
}

export interface Addon {
  Guard: new (config: string) => NativeGuard;
  runCli(args: string[]): number;
}
