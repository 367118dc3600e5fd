// The parts of the web client that the browser half touches.

import type { Action, CardField, Setup } from '../host/protocol.js';

export interface React {
  createElement(type: string | ((props: any) => unknown), props?: object | null, ...children: unknown[]): unknown;
  useEffect(effect: () => void | (() => void), dependencies: unknown[]): void;
  useId(): string;
  useRef<T>(initial: T): { current: T };
  useState<T>(initial: T): [T, (next: T | ((earlier: T) => T)) => void];
}

/** The host's handle on the saved values of one plugin. */
export interface Form {
  getSnapshot(): { user?: Record<string, unknown>; writable: boolean };
  subscribe(listener: () => void): () => void;
  set(key: string, value: unknown): Promise<unknown>;
  unset(key: string): Promise<unknown>;
}

export interface Context {
  connection: {
    rpc: {
      call(
        channel: string,
        route: string,
        payload: object,
        signal: AbortSignal,
      ): Promise<{ ok: boolean; value?: any; error?: { message: string } }>;
    };
  };
  slots: {
    inject(name: string, register: () => unknown): unknown;
    register(entry: object, component: (props: any) => unknown): unknown;
  };
  effect(setup: () => () => void): unknown;
  inject(services: string[], callback: (ctx: Context & Record<string, any>) => void): unknown;
  on(event: string, listener: (...args: any[]) => void): () => void;
}

/** What the routes `view` and `mode` answer. */
export type StripView = Extract<Action, { do: 'strip' }> & Pick<Setup, 'labels'>;

/** What the route `card` answers. */
export type CardView = Pick<Setup, 'labels'> & { fields: CardField[]; namespace: string; refusal: string | null };

declare global {
  interface Window {
    __ModuleLoader__: { load(module: { id: string; factory(shared: (name: 'react') => React): object }): void };
  }
}
