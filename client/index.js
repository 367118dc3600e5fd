// The browser half: a status strip above the composer, and a card in the settings. It draws what the core says, and
// has no sentence of its own. The host serves one plain script for each plugin, so all of it is in this file.

/** @import { CardField } from '../host/protocol.js' */
/** @import { CardView, Context, Form, StripView } from './types.js' */

window.__ModuleLoader__.load({
  id: 'dsh-wait-guard',
  factory(shared) {
    const { createElement: h, useEffect, useId, useRef, useState } = shared('react');

    const MODES = ['on', 'observe', 'off'];
    const POLL_MS = 1000;
    /** A browser has only a few connections to one host, so no request may keep one for long. */
    const REQUEST_LIMIT_MS = 5000;
    /** The routes are gone for a moment when the plugin reloads. Only after this many failures is it taken as gone. */
    const TRIES = 5;

    // The channel

    /** @typedef {(route: string, payload?: object) => Promise<any>} Ask */

    /**
     * Host rc.8 gives a plugin a path of its own, and later hosts put its routes under theirs.
     * @param {Context} ctx
     * @param {() => boolean} hasOwnPath a guess, which is dropped as soon as either path has answered
     * @returns {Ask}
     */
    function channelOf(ctx, hasOwnPath) {
      /** @type {boolean | undefined} */
      let known;
      /** @type {(isOwn: boolean, route: string, payload: object) => Promise<any>} */
      const call = async (isOwn, route, payload) => {
        const [path, name] = isOwn ? ['/wait-guard', route] : ['/api', `wait-guard/${route}`];
        const result = await ctx.connection.rpc.call(path, name, payload, AbortSignal.timeout(REQUEST_LIMIT_MS));
        if (!result.ok) throw new Error(result.error?.message);
        known = isOwn;
        return result.value;
      };
      return (route, payload = {}) => {
        const first = known ?? hasOwnPath();
        const answer = call(first, route, payload);
        return known === undefined ? answer.catch(() => call(!first, route, payload)) : answer;
      };
    }

    // The strip

    /**
     * Draws the code spans of a sentence as code. Nothing in it is ever read as markup.
     * @param {string} sentence
     */
    function withCode(sentence) {
      const parts = sentence.split(/(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/);
      // Splitting gives plain text, a fence and the code, over and over.
      return parts.map((part, at) => (at % 3 === 0 ? part : at % 3 === 2 && h('code', { key: at }, part.trim())));
    }

    /**
     * Asks about a session once a second, for as long as the page is visible.
     * @param {Ask} ask
     * @param {string} session
     * @returns {[StripView | null, (route: string, fields?: object) => Promise<void>]} the latest answer, and a way
     *   to ask for one at once
     */
    function useStripView(ask, session) {
      const [view, setView] = useState(/** @type {StripView | null} */ (null));
      const request = useRef(/** @type {(route: string, fields?: object) => Promise<void>} */ (async () => {}));
      useEffect(() => {
        let [latest, failures, timer] = [0, 0, 0];
        request.current = async (route, fields) => {
          clearTimeout(timer);
          const number = ++latest;
          const answer = await ask(route, { session, ...fields }).catch(() => undefined);
          if (number !== latest) return;
          failures = answer === undefined ? failures + 1 : 0;
          if (answer !== undefined || failures >= TRIES) setView(answer ?? null);
          timer = setTimeout(poll, POLL_MS);
        };
        const poll = () => void (document.visibilityState === 'visible' && request.current('view'));
        document.addEventListener('visibilitychange', poll);
        poll();
        return () => {
          latest++;
          clearTimeout(timer);
          document.removeEventListener('visibilitychange', poll);
        };
      }, [session]);
      return [view, (route, fields) => request.current(route, fields)];
    }

    /**
     * Has a screen reader say a sentence when it changes, but not each time that a number in it ticks.
     * @param {{text: string}} props
     */
    function Announcer({ text }) {
      const [spoken, setSpoken] = useState('');
      useEffect(() => setSpoken(text), [text.replace(/\d+(\.\d+)?/g, '')]);
      return h('div', { className: 'wait-guard-spoken', role: 'status' }, withCode(spoken));
    }

    /** @param {{view: StripView, answer: string, id: string, switchMode(mode: string): void}} props */
    function Panel({ view: { mode, status, labels }, answer, id, switchMode }) {
      /** @param {string} value */
      const button = (value) =>
        h(
          'button',
          { key: value, type: 'button', 'aria-pressed': value === mode, onClick: () => switchMode(value) },
          labels.modes[value],
        );
      return h(
        'div',
        { id, className: 'wait-guard-panel' },
        h(
          'div',
          { className: 'wait-guard-modes', role: 'group', 'aria-label': labels.mode },
          h('span', { 'aria-hidden': true }, labels.mode),
          MODES.map(button),
        ),
        h(
          'div',
          { className: 'wait-guard-status', tabIndex: 0, role: 'group', 'aria-label': labels.status },
          answer && h('p', { className: 'wait-guard-answer' }, answer),
          status.split('\n').map((line, at) => h('p', { key: at }, withCode(line))),
        ),
      );
    }

    /** @param {{ctx: Context, ask: Ask, session: string}} props */
    function Strip({ ctx, ask, session }) {
      const [view, request] = useStripView(ask, session);
      const [isOpen, setOpen] = useState(false);
      const [reply, setReply] = useState('');
      const [panel, toggle] = [useId(), useRef(/** @type {HTMLElement | null} */ (null))];

      // The client draws no command's answer in a new session, so the strip opens for every answer to ours.
      useEffect(
        () =>
          ctx.on('command/executed', async (sessionId, name, result) => {
            if (sessionId !== session || name !== 'wait-guard') return;
            await request('view');
            setReply(result?.text ?? '');
            setOpen(true);
          }),
        [session],
      );
      /** @param {string} mode */
      const switchMode = (mode) => {
        setReply('');
        request('mode', { mode });
      };
      // An answer that is the status, or that is the headline, is not shown twice.
      const isShownAnyway = reply.split('\n')[0] === view?.status.split('\n')[0] || view?.headlines.includes(reply);
      const answer = isShownAnyway ? '' : reply;

      const close = () => {
        setOpen(false);
        setReply('');
      };
      /** @param {KeyboardEvent} event */
      const onKeyDown = (event) => {
        if (event.key !== 'Escape' || !isOpen) return;
        event.stopPropagation();
        toggle.current?.focus();
        close();
      };

      const [first, ...others] = view?.headlines ?? [];
      const line = view &&
        (first || isOpen) && [
          h(
            'button',
            {
              key: 'line',
              ref: toggle,
              type: 'button',
              className: 'wait-guard-line',
              'aria-expanded': isOpen,
              'aria-controls': isOpen ? panel : undefined,
              onClick: isOpen ? close : () => setOpen(true),
            },
            h('span', { className: 'wait-guard-dot', 'data-needs-person': view.needsPerson, 'aria-hidden': true }),
            h('span', { className: 'wait-guard-headline' }, withCode(first ?? view.labels.title)),
            others.length > 0 && h('span', { className: 'wait-guard-more' }, `+${others.length}`),
            h('span', { className: 'wait-guard-chevron', 'aria-hidden': true }),
          ),
          isOpen && h(Panel, { key: 'panel', view, answer, id: panel, switchMode }),
        ];
      return [
        line &&
          h(
            'section',
            { key: 'strip', className: 'wait-guard-strip', 'aria-label': view.labels.title, onKeyDown },
            line,
          ),
        h(Announcer, { key: 'announcer', text: answer || (first ?? '') }),
      ];
    }

    // The card

    /** @typedef {Record<string, string | null>} Drafts What has been typed, by key. `null` asks for a reset. */

    /**
     * How each kind of field turns a value into what is typed, and back. What is typed wrongly stays text, and the
     * core says what is wrong with it.
     * @type {Record<CardField['kind'], {format(value: any): string, parse(text: string): unknown}>}
     */
    const KINDS = {
      choice: { format: String, parse: String },
      switch: { format: String, parse: (text) => text === 'true' },
      seconds: {
        format: (ms) => String(ms / 1000),
        parse: (text) => (text.trim() && Number.isFinite(Number(text)) ? Math.round(Number(text) * 1000) : text),
      },
      lines: { format: (lines) => lines.join('\n'), parse: (text) => text.split('\n').filter((line) => line.trim()) },
    };

    /**
     * @param {object} props
     * @param {CardField} props.field
     * @param {string | null | undefined} props.draft
     * @param {string | false} props.reset the label of the button that takes a saved value back, if there is one
     * @param {string | false} props.problem
     * @param {(draft: string | null) => void} props.edit
     */
    function Field({ field: { kind, label, hint, choices, value }, draft, reset, problem, edit }) {
      const id = useId();
      // The field may be far from the Save button, and out of sight.
      useEffect(() => void (problem && document.getElementById(id)?.focus()), [problem]);
      const control = {
        id,
        value: draft ?? KINDS[kind].format(value),
        'aria-describedby': `${id}-hint`,
        'aria-invalid': !!problem,
        onChange: (/** @type {{target: {value: string}}} */ { target }) => edit(target.value),
      };
      const options = choices.map(([choice, text]) => h('option', { key: choice, value: choice }, text));
      return h(
        'div',
        { className: 'wait-guard-field' },
        h('label', { htmlFor: id }, label),
        reset && h('button', { type: 'button', 'aria-label': `${reset}: ${label}`, onClick: () => edit(null) }, reset),
        kind === 'lines' && h('textarea', { ...control, rows: 2, spellCheck: false }),
        kind === 'seconds' && h('input', { ...control, inputMode: 'decimal' }),
        choices.length > 0 && h('select', control, options),
        h('p', { id: `${id}-hint` }, hint),
        problem && h('p', { role: 'alert' }, problem),
      );
    }

    /**
     * Asks for the card, and asks again if the plugin is in the middle of the reload that a save brings.
     * @param {Ask} ask
     * @returns {Promise<CardView | undefined>}
     */
    async function loadCard(ask) {
      for (let tries = 0; tries < TRIES; tries++) {
        const card = await ask('card').catch(() => undefined);
        if (card) return card;
        await new Promise((resolve) => setTimeout(resolve, POLL_MS / 2));
      }
    }

    /** @param {{ask: Ask, formOf(namespace: string): Form, isPage: boolean}} props */
    function Card({ ask, formOf, isPage }) {
      const [card, setCard] = useState(/** @type {CardView | undefined} */ (undefined));
      const [drafts, setDrafts] = useState(/** @type {Drafts} */ ({}));
      const [outcome, setOutcome] = useState(/** @type {{failedKey?: string, isSaving?: boolean} | null} */ (null));
      const refresh = () => loadCard(ask).then((fresh) => fresh && setCard(fresh));
      const form = card && formOf(card.namespace);
      useEffect(() => {
        if (!form) return void refresh();
        return form.subscribe(refresh);
      }, [form]);
      if (!card || !form) return null;

      /**
       * The host does not say whether it took a value, so each is read back. The first that it refuses ends the save.
       * @param {Drafts} edits
       */
      const save = async (edits) => {
        if (outcome?.isSaving) return;
        setOutcome({ isSaving: true });
        let failedKey;
        for (const { key, kind } of card.fields.filter((field) => field.key in edits)) {
          const value = edits[key] === null ? undefined : KINDS[kind].parse(edits[key]);
          await (value === undefined ? form.unset(key) : form.set(key, value)).catch(() => {});
          await refresh();
          if (JSON.stringify(form.getSnapshot().user?.[key]) !== JSON.stringify(value)) {
            failedKey = key;
            break;
          }
          setDrafts(({ [key]: _saved, ...rest }) => rest);
        }
        setOutcome({ failedKey });
      };

      const { user = {}, writable } = form.getSnapshot();
      const { labels } = card;
      /** @param {CardField} field */
      const drawField = (field) =>
        h(Field, {
          key: field.key,
          field,
          draft: drafts[field.key],
          reset: field.key in user && labels.reset,
          problem: outcome?.failedKey === field.key && (card.refusal ?? labels.notSaved),
          /** @param {string | null} draft */
          edit(draft) {
            if (draft === null) return save({ [field.key]: null });
            setDrafts((earlier) => ({ ...earlier, [field.key]: draft }));
            if (!outcome?.isSaving) setOutcome(null);
          },
        });
      const hasDrafts = Object.keys(drafts).length > 0;
      const isSaved = outcome && !outcome.isSaving && !outcome.failedKey && !hasDrafts;
      /** @param {Event} event */
      const onSubmit = (event) => {
        event.preventDefault();
        if (hasDrafts) save(drafts);
      };
      const body = h(
        'form',
        { className: 'wait-guard-card', 'aria-label': labels.title, onSubmit },
        h('fieldset', { disabled: !writable }, card.fields.map(drawField)),
        h(
          'div',
          { className: 'wait-guard-footer' },
          h('span', { role: 'status' }, writable ? isSaved && labels.saved : labels.readOnly),
          h('button', { type: 'submit', 'aria-disabled': !hasDrafts || !!outcome?.isSaving }, labels.save),
        ),
      );
      if (isPage) return body;
      // Host 0.1 lists the cards of all plugins together, each closed until it is asked for.
      const heading = h('span', null, h('strong', null, labels.title), h('small', null, labels.about));
      const summary = h('summary', null, heading, h('span', { className: 'wait-guard-chevron', 'aria-hidden': true }));
      return h('li', { className: 'wait-guard-item' }, h('details', null, summary, body));
    }

    // The colours are the client's own variables, which follow its light and dark themes.

    const STYLE = `
      .wait-guard-strip {
        box-sizing: border-box; flex: none; margin: 0 auto; overflow: hidden;
        width: calc(100% - 2 * var(--dsh-composer-side-clearance, 0px) - 4 * var(--dsh-composer-dock-inset, 0px));
        max-width: calc(var(--dsh-composer-card-max-width, 100%) - 4 * var(--dsh-composer-dock-inset, 0px));
        border: 1px solid var(--dsw-alias-border-l1); border-radius: 12px; background: var(--dsw-specific-tip);
        color: var(--dsw-alias-label-primary); font-size: 13px; line-height: 20px; text-align: start;
      }
      .wait-guard-strip code, .wait-guard-card textarea {
        font-family: ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; font-size: 12px;
      }
      .wait-guard-strip code { padding: 1px 4px; border-radius: 4px; background: rgb(128 128 128 / 16%); }
      :where(.wait-guard-strip, .wait-guard-card) button {
        border: 0; background: none; color: inherit; font: inherit; cursor: pointer;
      }
      :is(.wait-guard-strip, .wait-guard-card, .wait-guard-item) :focus-visible {
        outline: 2px solid var(--dsw-alias-label-primary); outline-offset: -2px;
      }
      .wait-guard-line {
        display: flex; align-items: center; gap: 10px; width: 100%; padding: 7px 14px; border-radius: 11px;
        text-align: start;
      }
      .wait-guard-headline { flex: 1; min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
      [data-needs-person=true] + .wait-guard-headline, [aria-expanded=true] > .wait-guard-headline {
        white-space: normal; overflow-wrap: anywhere;
      }
      .wait-guard-dot {
        flex: none; width: 8px; height: 8px; border-radius: 50%; background: var(--dsw-alias-label-secondary);
      }
      .wait-guard-dot[data-needs-person=true] {
        border-radius: 1px; rotate: 45deg; background: var(--dsw-alias-state-warn-label);
      }
      .wait-guard-more { color: var(--dsw-alias-label-secondary); }
      .wait-guard-chevron {
        flex: none; width: 6px; height: 6px; margin: -3px 2px 0; rotate: 45deg;
        border: solid var(--dsw-alias-label-secondary); border-width: 0 1.5px 1.5px 0;
      }
      :is([aria-expanded=true], [open] > summary) > .wait-guard-chevron { margin-top: 3px; rotate: 225deg; }
      .wait-guard-panel { border-top: 1px solid var(--dsw-alias-border-l1); }
      .wait-guard-modes { display: flex; flex-wrap: wrap; align-items: center; gap: 6px; padding: 8px 14px; }
      .wait-guard-modes span { margin-inline-end: auto; color: var(--dsw-alias-label-secondary); }
      .wait-guard-modes button, .wait-guard-card [type=submit] {
        padding: 3px 12px; border: 1px solid rgb(128 128 128 / 40%); border-radius: 8px;
      }
      .wait-guard-modes [aria-pressed=true], .wait-guard-card [type=submit] {
        background: var(--dsw-alias-label-primary); color: var(--dsw-alias-bg-layer-3);
      }
      :is(.wait-guard-modes, .wait-guard-footer) button:focus-visible { outline-offset: 1px; }
      .wait-guard-status {
        max-height: 30vh; overflow-y: auto; padding: 0 14px 10px; border-radius: 0 0 11px 11px;
        color: var(--dsw-alias-label-secondary);
      }
      .wait-guard-status p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
      .wait-guard-status .wait-guard-answer { margin-bottom: 8px; color: var(--dsw-alias-label-primary); }
      @media (width < 600px) {
        .wait-guard-headline { white-space: normal; overflow-wrap: anywhere; }
        .wait-guard-modes span { width: 100%; }
      }
      .wait-guard-spoken {
        position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap;
      }

      .wait-guard-item {
        list-style: none; border: 1px solid var(--dsw-alias-border-l2); border-radius: 12px;
        background: var(--dsw-alias-bg-layer-3);
      }
      .wait-guard-item summary {
        display: flex; align-items: center; justify-content: space-between; gap: 12px; padding: 14px 18px 14px 16px;
        border-radius: 12px; cursor: pointer;
      }
      .wait-guard-item strong { display: block; margin-bottom: 4px; font-size: 15px; font-weight: 600; }
      .wait-guard-item small { color: var(--dsw-alias-label-tertiary); font-size: 13px; }
      .wait-guard-item .wait-guard-card { margin: 0 16px 12px; }
      .wait-guard-card { color: var(--dsw-alias-label-primary); font-size: 13px; line-height: 1.5; }
      .wait-guard-card fieldset { min-width: 0; margin: 0; padding: 0; border: 0; }
      .wait-guard-field {
        display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 6px; padding: 12px 0;
        border-top: 1px solid var(--dsw-alias-border-l2);
      }
      .wait-guard-field label { font-weight: 500; }
      .wait-guard-field button { padding: 0 4px; color: var(--dsw-alias-label-secondary); text-decoration: underline; }
      .wait-guard-field :is(input, select, textarea, p) { grid-column: 1 / -1; box-sizing: border-box; width: 100%; }
      .wait-guard-field :where(input, select, textarea) {
        min-height: 34px; padding: 6px 10px; border: 1px solid var(--dsw-alias-border-l2); border-radius: 8px;
        background: var(--dsw-alias-bg-layer-3); color: inherit; font: inherit;
      }
      .wait-guard-field textarea { resize: vertical; }
      .wait-guard-field [aria-invalid=true] { border-color: var(--dsw-alias-state-error-primary); }
      .wait-guard-field p { margin: 0; color: var(--dsw-alias-label-secondary); font-size: 12px; overflow-wrap: anywhere; }
      .wait-guard-field [role=alert] { color: var(--dsw-alias-state-error-primary); }
      .wait-guard-footer { display: flex; align-items: center; justify-content: space-between; gap: 8px; }
      .wait-guard-card [aria-disabled=true] { opacity: 0.4; cursor: default; }
    `;

    /**
     * A plugin that throws while it loads stops the whole client, so each part of this one may fail only alone.
     * @param {() => unknown} work
     */
    function attempt(work) {
      try {
        return work();
      } catch (error) {
        console.error('[wait-guard]', error);
      }
    }

    /** @param {Context} ctx */
    function mount(ctx) {
      let isHost02 = false;
      const ask = channelOf(ctx, () => !isHost02);
      /** @type {(scope: Context, entry: {name: string} & Record<string, unknown>, draw: (props: any) => unknown) => void} */
      const place = ({ slots }, entry, draw) =>
        void attempt(() => slots.inject(entry.name, () => attempt(() => slots.register(entry, draw)) ?? (() => {})));

      ctx.effect(() => {
        const style = Object.assign(document.createElement('style'), { textContent: STYLE });
        document.head.append(style);
        return () => style.remove();
      });
      place(ctx, { name: 'conversation.input.dock', id: 'wait-guard', order: 5 }, ({ sessionId }) =>
        sessionId ? h(Strip, { key: sessionId, ctx, ask, session: sessionId }) : null,
      );
      ctx.inject(['settingsScope'], (scope) => {
        /** @type {Form | undefined} */
        let form;
        const formOf = (/** @type {string} */ namespace) => (form ??= scope.settingsScope.bind({ namespace }));
        place(scope, { name: 'settings.plugin.item', key: 'wait-guard' }, () => h(Card, { ask, formOf }));
      });
      ctx.inject(['configForms'], (scope) => {
        isHost02 = true;
        const formOf = (/** @type {string} */ namespace) => scope.configForms.get(namespace);
        place(scope, { name: 'plugins.bundle.config', key: 'dsh-wait-guard' }, () =>
          h(Card, { ask, formOf, isPage: true }),
        );
      });
    }

    return {
      // A service that is named here and missing would stop the client too, so all are asked for below.
      /** @param {Context} ctx */
      apply: (ctx) =>
        void attempt(() => ctx.inject(['slots', 'connection'], (scope) => void attempt(() => mount(scope)))),
    };
  },
});
