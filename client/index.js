// The browser half: a status strip above the composer, and a card in the settings. Every text comes from the core.
// The host serves one plain script for each plugin, so the code cannot be split into modules without a build step.

/** @import { CardField, StripJob } from '../host/protocol.js' */
/** @import { CardView, Context, StripView } from './types.js' */

window.__ModuleLoader__.load({
  id: 'dsh-wait-guard',
  factory(shared) {
    const { createElement: h, useEffect, useId, useRef, useState } = shared('react');

    const MODES = ['on', 'observe', 'off'];
    const POLL_MS = 1000;
    /** A browser has only a few connections to one host, so no request may keep one for long. */
    const REQUEST_LIMIT_MS = 5000;
    /** The routes vanish for a moment when the plugin reloads, so the strip goes only after this many failures. */
    const TRIES = 5;

    // The channel

    /** @typedef {(channel: string, route: string, payload?: object) => Promise<any>} Ask */

    /** The host half answered, and said no. Any other error means that no answer came. */
    class RouteError extends Error {}

    /**
     * Host rc.8 gives a plugin paths of its own, and later hosts put its routes under theirs.
     * @param {Context} ctx
     * @param {() => boolean} guessOwnPath used only until one kind of path has answered
     * @returns {Ask}
     */
    function connect(ctx, guessOwnPath) {
      /** @type {boolean | undefined} */
      let hasOwnPath;
      return async (channel, route, payload) => {
        const body = { ...payload, language: document.documentElement.lang };
        /** @param {boolean} isOwnPath */
        const call = async (isOwnPath) => {
          const [path, name] = isOwnPath ? [`/${channel}`, route] : ['/api', `${channel}/${route}`];
          const result = await ctx.connection.rpc.call(path, name, body, AbortSignal.timeout(REQUEST_LIMIT_MS));
          hasOwnPath = isOwnPath;
          return result;
        };
        const guess = guessOwnPath();
        const result = await (hasOwnPath === undefined ? call(guess).catch(() => call(!guess)) : call(hasOwnPath));
        if (!result.ok) throw new RouteError(result.error?.message);
        return result.value;
      };
    }

    /** @type {(label: string, cause: string) => string} */
    const withCause = (label, cause) => label.replace('{cause}', () => cause);

    // The strip

    /**
     * Draws the code spans of a sentence as code. Nothing in it is ever read as markup.
     * @param {string} sentence
     */
    function withCode(sentence) {
      const parts = sentence.split(/(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/);
      // The split gives groups of three: plain text, the opening backticks, and the code between them.
      return parts.map((part, at) => (at % 3 === 0 ? part : at % 3 === 2 && h('code', { key: at }, part.trim())));
    }

    /** @typedef {(route: string, fields?: object) => Promise<StripView | null>} Request */

    /**
     * Asks about a session once a second, for as long as the page is visible.
     * @param {Ask} ask
     * @param {string} session
     * @returns {[StripView | null, Request]} the latest answer, and a way to call a route at once
     */
    function useStripView(ask, session) {
      const [view, setView] = useState(/** @type {StripView | null} */ (null));
      const request = useRef(/** @type {Request} */ (async () => null));
      useEffect(() => {
        let [latest, failures, timer] = [0, 0, 0];
        request.current = (route, fields) => {
          clearTimeout(timer);
          const number = ++latest;
          const asked = ask('wait-guard', route, { session, ...fields });
          /** @param {StripView | null} [answer] */
          const show = (answer) => {
            if (number !== latest) return;
            failures = answer === undefined ? failures + 1 : 0;
            if (answer !== undefined || failures >= TRIES) setView(answer ?? null);
            timer = setTimeout(poll, POLL_MS);
          };
          asked.then(show, () => show());
          return asked;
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

    /** @param {Element | null} strip */
    function focusMessageBox(strip) {
      for (let around = strip; around; around = around.parentElement) {
        const box = around.querySelector('textarea, [contenteditable=true]');
        if (box instanceof HTMLElement) return box.focus();
      }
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

    /** @param {{job: StripJob, label: string, stop(job: string): void}} props */
    function StopButton({ job, label, stop }) {
      const attributes = { type: 'button', className: 'wait-guard-stop', 'aria-label': `${label}: ${job.command}` };
      return h('button', { ...attributes, onClick: () => stop(job.id) }, label);
    }

    /**
     * What the strip shows when it is open.
     * @param {{view: StripView, answer: string, id: string, switchMode(mode: string): void, stop(job: string): void}} props
     */
    function Panel({ view: { mode, status, jobs, labels }, answer, id, switchMode, stop }) {
      /** @param {StripJob} job */
      const jobRow = (job) =>
        h(
          'li',
          { key: job.id },
          h('span', null, job.state),
          h('code', null, job.command),
          h(StopButton, { job, label: labels.stop, stop }),
        );
      /** @param {string} value */
      const modeButton = (value) =>
        h(
          'button',
          { key: value, type: 'button', 'aria-pressed': value === mode, onClick: () => switchMode(value) },
          labels[value],
        );
      return h(
        'div',
        { id, className: 'wait-guard-panel' },
        jobs.length > 0 && h('ul', { className: 'wait-guard-jobs', 'aria-label': labels.jobs }, jobs.map(jobRow)),
        h(
          'div',
          { className: 'wait-guard-modes', role: 'group', 'aria-label': labels.mode },
          h('span', { 'aria-hidden': true }, labels.mode),
          MODES.map(modeButton),
        ),
        h(
          'div',
          { className: 'wait-guard-status', tabIndex: 0, role: 'group', 'aria-label': labels.status },
          answer && h('p', { className: 'wait-guard-answer' }, answer),
          status.split('\n').map((line, at) => h('p', { key: at }, withCode(line))),
        ),
      );
    }

    /**
     * @param {object} props
     * @param {StripView} props.view
     * @param {Request} props.request
     * @param {string} props.answer the answer to a typed command, if there is one to show
     * @param {boolean} props.isOpen
     * @param {(isOpen: boolean) => void} props.setOpen
     */
    function StripBox({ view, request, answer, isOpen, setOpen }) {
      const [failure, setFailure] = useState('');
      const panel = useId();
      const box = useRef(/** @type {HTMLElement | null} */ (null));
      // React clears a ref just before it removes the element, which is the last chance to pass the focus on.
      const { current: ref } = useRef((/** @type {HTMLElement | null} */ element) => {
        if (!element && box.current?.contains(document.activeElement)) focusMessageBox(box.current);
        box.current = element;
      });
      const { labels, headlines, jobs, onlyJob, jobCount } = view;

      const close = () => {
        focusMessageBox(box.current);
        setFailure('');
        setOpen(false);
      };
      /** @param {KeyboardEvent} event */
      const onKeyDown = (event) => {
        if (event.key !== 'Escape' || !isOpen) return;
        event.stopPropagation();
        close();
      };
      /** @param {string} mode */
      const switchMode = (mode) =>
        request('mode', { mode }).then(
          (next) => setFailure(next?.storeFailure ? withCause(labels.storeFailed, next.storeFailure) : ''),
          (error) => setFailure(withCause(labels.modeFailed, error.message)),
        );
      /** @param {string} job */
      const stop = (job) => {
        // The button that has the focus is about to go.
        if (isOpen) box.current?.querySelector('button')?.focus();
        else focusMessageBox(box.current);
        setFailure('');
        request('stop', { job }).catch((error) => setFailure(withCause(labels.stopFailed, error.message)));
      };

      const toggle = h(
        'button',
        {
          type: 'button',
          className: 'wait-guard-line',
          'aria-expanded': isOpen,
          'aria-controls': isOpen ? panel : undefined,
          onClick: isOpen ? close : () => setOpen(true),
        },
        h('span', { className: 'wait-guard-dot', 'data-needs-person': view.needsPerson, 'aria-hidden': true }),
        h('span', { className: 'wait-guard-headline' }, withCode(headlines[0] ?? labels.title)),
        jobCount && h('span', { className: 'wait-guard-count' }, jobCount),
        h('span', { className: 'wait-guard-chevron', 'aria-hidden': true }),
      );
      const job = !isOpen && jobs.find(({ id }) => id === onlyJob);
      return h(
        'section',
        { ref, className: 'wait-guard-strip', 'aria-label': labels.title, onKeyDown },
        h('div', { className: 'wait-guard-top' }, toggle, job && h(StopButton, { job, label: labels.stop, stop })),
        failure && h('p', { className: 'wait-guard-failure', role: 'alert' }, failure),
        isOpen && h(Panel, { view, answer, id: panel, switchMode, stop }),
      );
    }

    /** @param {{ctx: Context, ask: Ask, session: string}} props */
    function Strip({ ctx, ask, session }) {
      const [view, request] = useStripView(ask, session);
      // It is `null` while the strip is closed. While it is open, it has the answer to a typed command, or is empty.
      const [reply, setReply] = useState(/** @type {string | null} */ (null));
      // The client draws no command's answer in a new session, so the strip opens for every answer to ours.
      useEffect(
        () =>
          ctx.on('command/executed', (sessionId, name, result) => {
            const open = () => setReply(result?.text ?? '');
            if (sessionId === session && name === 'wait-guard') request('view').then(open, open);
          }),
        [session],
      );
      // The answer to a command that set the mode is out of date once the mode has been switched again.
      /** @type {Request} */
      const requestFromBox = (route, fields) => {
        setReply((earlier) => earlier && '');
        return request(route, fields);
      };

      const isOpen = reply !== null;
      const isTheStatus = reply?.split('\n')[0] === view?.status.split('\n')[0];
      const answer = !reply || isTheStatus || view?.headlines.includes(reply) ? '' : reply;
      const headline = view?.headlines[0];
      /** @param {boolean} opens */
      const setOpen = (opens) => setReply(opens ? '' : null);
      return [
        view &&
          (headline || isOpen) &&
          h(StripBox, { key: 'box', view, request: requestFromBox, answer, isOpen, setOpen }),
        h(Announcer, { key: 'announcer', text: answer || (headline ?? '') }),
      ];
    }

    // The card

    /** @typedef {Record<string, string | null>} Edits What has been typed, by key. `null` asks for a reset. */

    /**
     * @param {object} props
     * @param {CardField} props.field
     * @param {string | null | undefined} props.draft
     * @param {string} props.resetLabel
     * @param {string | false | undefined} props.problem
     * @param {(draft: string) => void} props.edit
     * @param {() => void} props.reset
     */
    function Field({
      field: { control, label, hint, choices, text, isSaved },
      draft,
      resetLabel,
      problem,
      edit,
      reset,
    }) {
      const id = useId();
      // The field may be far from the Save button, and out of sight.
      useEffect(() => {
        if (!problem) return;
        document.getElementById(id)?.focus();
        document.getElementById(id)?.scrollIntoView({ block: 'center' });
      }, [problem]);
      const attributes = {
        id,
        value: draft ?? text,
        'aria-describedby': `${id}-hint`,
        'aria-invalid': !!problem,
        onChange: (/** @type {{target: {value: string}}} */ { target }) => edit(target.value),
      };
      const options = choices.map(([word, shown]) => h('option', { key: word, value: word }, shown));
      return h(
        'div',
        { className: 'wait-guard-field' },
        h('label', { htmlFor: id }, label),
        isSaved && h('button', { type: 'button', 'aria-label': `${resetLabel}: ${label}`, onClick: reset }, resetLabel),
        control === 'lines' && h('textarea', { ...attributes, rows: 2, spellCheck: false }),
        control === 'seconds' && h('input', { ...attributes, inputMode: 'decimal' }),
        control === 'choice' && h('select', attributes, options),
        problem && h('p', { role: 'alert' }, problem),
        h('p', { id: `${id}-hint` }, hint),
      );
    }

    /**
     * Asks for the card, and again whenever the page changes its language.
     * @param {Ask} ask
     * @returns {[CardView | undefined, (card: CardView) => void]}
     */
    function useCardView(ask) {
      const [card, setCard] = useState(/** @type {CardView | undefined} */ (undefined));
      useEffect(() => {
        /** @param {number} triesLeft */
        const load = (triesLeft) =>
          void ask('wait-guard-card', 'view').then(
            setCard,
            () => triesLeft > 1 && setTimeout(load, POLL_MS, triesLeft - 1),
          );
        const observer = new MutationObserver(() => load(TRIES));
        observer.observe(document.documentElement, { attributeFilter: ['lang'] });
        load(TRIES);
        return () => observer.disconnect();
      }, []);
      return [card, setCard];
    }

    /** @typedef {{isSaving?: boolean, isSaved?: boolean, failure?: string, refusal?: CardView['refusal']}} Outcome */

    /** @param {{ask: Ask, isPage: boolean}} props */
    function Card({ ask, isPage }) {
      const [card, setCard] = useCardView(ask);
      const [drafts, setDrafts] = useState(/** @type {Edits} */ ({}));
      const [outcome, setOutcome] = useState(/** @type {Outcome} */ ({}));
      if (!card) return null;
      const { labels } = card;

      /** @param {Edits} edits */
      const save = async (edits) => {
        if (outcome.isSaving) return;
        setOutcome({ isSaving: true });
        try {
          /** @type {CardView} */
          const next = await ask('wait-guard-card', 'save', { edits });
          setCard(next);
          if (next.refusal) return setOutcome({ refusal: next.refusal, failure: labels.refused });
          // What was typed while the save was under way is still to be saved.
          const isUnsaved = (/** @type {[string, unknown]} */ [key, draft]) =>
            edits[key] !== null && edits[key] !== draft;
          setDrafts((latest) => Object.fromEntries(Object.entries(latest).filter(isUnsaved)));
          setOutcome({ isSaved: true });
        } catch (error) {
          const label = error instanceof RouteError ? labels.failed : labels.unanswered;
          setOutcome({ failure: withCause(label, Object(error).message) });
        }
      };

      /** @param {CardField} field */
      const drawField = (field) =>
        h(Field, {
          key: field.key,
          field,
          draft: drafts[field.key],
          resetLabel: labels.reset,
          problem: outcome.refusal?.key === field.key && outcome.refusal.text,
          reset: () => save({ [field.key]: null }),
          /** @param {string} draft */
          edit(draft) {
            setDrafts((earlier) => ({ ...earlier, [field.key]: draft }));
            if (!outcome.isSaving) setOutcome({});
          },
        });
      const hasDrafts = Object.keys(drafts).length > 0;
      /** @param {Event} event */
      const onSubmit = (event) => {
        event.preventDefault();
        if (hasDrafts) save(drafts);
      };
      const message = outcome.failure ?? (outcome.isSaved && !hasDrafts && labels.saved);
      const form = h(
        'form',
        { className: 'wait-guard-card', 'aria-label': labels.title, onSubmit },
        card.fields.map(drawField),
        h(
          'div',
          { className: 'wait-guard-footer' },
          h('span', { role: 'status', 'data-failed': !!outcome.failure }, message),
          h('button', { type: 'submit', 'aria-disabled': !hasDrafts || !!outcome.isSaving }, labels.save),
        ),
      );
      if (isPage) return form;
      // Host 0.1 lists the cards of all plugins together, each closed until it is asked for.
      const heading = h('span', null, h('strong', null, labels.title), h('small', null, labels.about));
      const summary = h('summary', null, heading, h('span', { className: 'wait-guard-chevron', 'aria-hidden': true }));
      return h('li', { className: 'wait-guard-item' }, h('details', null, summary, form));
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
      .wait-guard-top { display: flex; align-items: center; }
      .wait-guard-top .wait-guard-stop { margin-inline-end: 8px; }
      .wait-guard-line {
        display: flex; flex: 1; align-items: center; gap: 10px; min-width: 0; padding: 7px 14px; border-radius: 11px;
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
      .wait-guard-count { flex: none; color: var(--dsw-alias-label-secondary); }
      .wait-guard-failure { margin: 0; padding: 0 14px 8px; overflow-wrap: anywhere; }
      .wait-guard-jobs { margin: 0; padding: 4px 14px 0; list-style: none; }
      .wait-guard-jobs li {
        display: grid; grid-template-columns: auto minmax(0, 1fr) auto; align-items: baseline; gap: 2px 10px;
        padding: 4px 0;
      }
      .wait-guard-jobs span { color: var(--dsw-alias-label-secondary); font-variant-numeric: tabular-nums; }
      .wait-guard-jobs code { justify-self: start; white-space: pre-wrap; overflow-wrap: anywhere; }
      .wait-guard-chevron {
        flex: none; width: 6px; height: 6px; margin: -3px 2px 0; rotate: 45deg;
        border: solid var(--dsw-alias-label-secondary); border-width: 0 1.5px 1.5px 0;
      }
      :is([aria-expanded=true], [open] > summary) > .wait-guard-chevron { margin-top: 3px; rotate: 225deg; }
      .wait-guard-panel { max-height: 40vh; overflow-y: auto; border-top: 1px solid var(--dsw-alias-border-l1); }
      .wait-guard-modes { display: flex; flex-wrap: wrap; align-items: center; gap: 6px; padding: 8px 14px; }
      .wait-guard-modes span { margin-inline-end: auto; color: var(--dsw-alias-label-secondary); }
      .wait-guard-modes button, .wait-guard-stop, .wait-guard-card [type=submit] {
        flex: none; padding: 3px 12px; border: 1px solid rgb(128 128 128 / 40%); border-radius: 8px;
      }
      .wait-guard-modes [aria-pressed=true], .wait-guard-card [type=submit] {
        background: var(--dsw-alias-label-primary); color: var(--dsw-alias-bg-layer-3);
      }
      :is(.wait-guard-modes, .wait-guard-footer) button:focus-visible { outline-offset: 1px; }
      .wait-guard-status { padding: 0 14px 10px; border-radius: 0 0 11px 11px; color: var(--dsw-alias-label-secondary); }
      .wait-guard-status p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
      .wait-guard-status .wait-guard-answer { margin-bottom: 8px; color: var(--dsw-alias-label-primary); }
      @media (width < 600px) {
        .wait-guard-headline { white-space: normal; overflow-wrap: anywhere; }
        .wait-guard-modes span { width: 100%; }
        .wait-guard-jobs li { grid-template-columns: minmax(0, 1fr) auto; }
        .wait-guard-jobs code { grid-area: 2 / 1 / auto / -1; }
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
      .wait-guard-field {
        display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 6px; padding: 12px 0;
        border-top: 1px solid var(--dsw-alias-border-l2);
      }
      .wait-guard-field label { font-weight: 500; }
      .wait-guard-field button { padding: 0 4px; color: var(--dsw-alias-label-secondary); text-decoration: underline; }
      .wait-guard-field :is(input, select, textarea, p) { grid-column: 1 / -1; box-sizing: border-box; width: 100%; }
      .wait-guard-field :where(input, select, textarea) {
        min-height: 34px; padding: 6px 10px; border: 1px solid var(--dsw-alias-border-l2); border-radius: 8px;
        background: var(--dsw-alias-bg-layer-3); color: inherit; font: inherit; scroll-margin-bottom: 100px;
      }
      .wait-guard-field textarea { resize: vertical; }
      .wait-guard-field [aria-invalid=true] { border-color: var(--dsw-alias-state-error-primary); }
      .wait-guard-field p { margin: 0; color: var(--dsw-alias-label-secondary); font-size: 12px; overflow-wrap: anywhere; }
      .wait-guard-field [role=alert], .wait-guard-failure, .wait-guard-footer [data-failed=true] { color: var(--dsw-alias-state-error-primary); }
      .wait-guard-footer {
        position: sticky; bottom: 0; display: flex; flex-wrap: wrap; align-items: center; gap: 8px;
        padding: 8px 12px; border: 1px solid var(--dsw-alias-border-l2); border-radius: 12px;
        background: var(--dsw-alias-bg-layer-3); box-shadow: 0 2px 12px rgb(0 0 0 / 18%);
        overflow-wrap: anywhere;
      }
      .wait-guard-footer span { flex: 1 1 8em; }
      @media (width < 600px) {
        .wait-guard-item .wait-guard-card { margin-inline: 4px; }
      }
      .wait-guard-card [aria-disabled=true] { opacity: 0.4; cursor: default; }
    `;

    /**
     * A plugin that throws while it loads stops the whole client, so each part of this one catches its own errors.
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
      const { slots } = ctx;
      let isHost02 = false;
      const ask = connect(ctx, () => !isHost02);
      /** @type {(entry: {name: string} & Record<string, unknown>, draw: (props: any) => unknown) => void} */
      const place = (entry, draw) =>
        void attempt(() => slots.inject(entry.name, () => attempt(() => slots.register(entry, draw)) ?? (() => {})));

      ctx.effect(() => {
        const style = Object.assign(document.createElement('style'), { textContent: STYLE });
        document.head.append(style);
        return () => style.remove();
      });
      place({ name: 'conversation.input.dock', id: 'wait-guard', order: 5 }, ({ sessionId }) =>
        sessionId ? h(Strip, { key: sessionId, ctx, ask, session: sessionId }) : null,
      );
      // Each generation of the host has only one of these two slots.
      place({ name: 'settings.plugin.item', key: 'wait-guard' }, () => h(Card, { ask }));
      place({ name: 'plugins.bundle.config', key: 'dsh-wait-guard' }, () => h(Card, { ask, isPage: true }));
      ctx.inject(['configForms'], () => void (isHost02 = true));
    }

    return {
      // The plugin declares no `inject` list, because a missing service in that list would stop the client too.
      /** @param {Context} ctx */
      apply: (ctx) =>
        void attempt(() => ctx.inject(['slots', 'connection'], (scope) => void attempt(() => mount(scope)))),
    };
  },
});
