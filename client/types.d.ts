// The parts of the web client that the browser half touches.

import type { Action, Card } from '../host/protocol.js';

export interface React {
  createElement(type: string | ((props: any) => unknown), props?: object | null, ...children: unknown[]): unknown;
  useEffect(effect: () => void | (() => void), dependencies: unknown[]): void;
  useId(): string;
  useRef<T>(initial: T): { current: T };
  useState<T>(initial: T): [T, (next: T | ((earlier: T) => T)) => void];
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

/** What the strip's routes answer. `storeFailure` says why a mode that was switched could not be stored. */
export type StripView = Extract<Action, { do: 'strip' }> & { storeFailure?: string };

/** What the card's routes answer. `refusal` says why a save was refused, and for which field. */
export type CardView = Card & { refusal?: { key: string; text: string } };

declare global {
  interface Window {
    __ModuleLoader__: { load(module: { id: string; factory(shared: (name: 'react') => React): object }): void };
  }
}
