//! Commands that run until they are stopped: servers, watchers and log followers.
//!
//! A job that is wrongly taken for a service is no longer waited for, so a doubtful command is none.

use super::lexer::Joint;
use super::runs::{Run, is_python, program_name, runs};
use crate::classify::text::{is_flag, listed};

/// Every list is of words separated by spaces.
struct Service {
    names: &'static str,
    /// It runs on when one of these is an argument. Without any, it always does.
    with: &'static str,
    /// It ends when one of these is an argument.
    unless: &'static str,
}

const fn service(names: &'static str, with: &'static str, unless: &'static str) -> Service {
    Service { names, with, unless }
}

const SERVICES: &[Service] = &[
    // Servers.
    service(
        "http.server simplehttpserver uvicorn gunicorn hypercorn daphne granian waitress-serve http-server \
         live-server json-server serve lite-server browser-sync webpack-dev-server start-storybook puma unicorn \
         rackup sidekiq php-fpm jupyter-lab jupyter-notebook tensorboard sphinx-autobuild gradio mongod postgres \
         mysqld mariadbd redis-server valkey-server memcached rabbitmq-server nats-server etcd mailhog mailpit \
         prometheus traefik dockerd ngrok anvil ganache mitmdump vllm.entrypoints.openai.api_server llama-server",
        "",
        "--daemon --daemonize --fork --check-config",
    ),
    service("vite", "", "build optimize"),
    service("parcel", "", "build"),
    service(
        "next nuxt nuxi astro remix gatsby ng vue-cli-service react-scripts craco webpack rspack rsbuild expo \
         react-native nest storybook docusaurus vitepress wrangler netlify vercel strapi ember quasar tauri",
        "dev develop start serve preview",
        "",
    ),
    service(
        "mkdocs hugo jekyll mdbook zola hexo ollama vllm mlflow minio dx trunk bentoml symfony dvc",
        "serve server server:start ui",
        "-d --detach",
    ),
    service("flask streamlit fastapi chainlit caddy flutter foreman overmind honcho", "run dev start", "check"),
    service("manage.py django-admin django", "runserver runserver_plus", ""),
    service("jupyter", "lab notebook server", "list stop build --generate-config"),
    service("rails", "s server", "-d --daemon generate g"),
    service("php artisan", "-S serve queue:work queue:listen horizon", "--once --stop-when-empty"),
    service("mix iex", "phx.server --no-halt", ""),
    service("celery rq", "worker beat flower", "--burst"),
    service("gradle gradlew", "bootrun quarkusdev apprun --continuous", ""),
    service("mvn mvnw", "spring-boot:run quarkus:dev jetty:run", ""),
    service("hardhat", "node", ""),
    service("firebase", "serve emulators:start", ""),
    service("skaffold tilt", "dev up", ""),
    service("kubectl oc minikube cloudflared", "port-forward proxy tunnel", "get describe delete logs list create"),
    service("ssh", "-N -NL -nNT", "-f"),
    service("nc ncat", "-lk -k", ""),
    // Watchers.
    service("nodemon watch watchexec entr air reflex fswatch chokidar ts-node-dev watchmedo ptw bacon", "", "-g"),
    service("tsc rollup babel sass tailwindcss webpack mocha", "-w", ""),
    service("inotifywait", "-m -mr -rm --monitor", ""),
    // Followers.
    service("journalctl dmesg", "-f -fu -ef -xef -w --follow", ""),
    service("get-content gc cat", "-wait", ""),
    service("pm2", "logs monit --no-daemon", "--nostream"),
    service("adb", "logcat", "-d -c -t"),
    service("stern", "", "--no-follow"),
    service("sleep", "infinity inf", ""),
];

const CONTAINER_TOOLS: &str = "docker podman nerdctl docker-compose podman-compose";
const CONTAINER_ENDS: &str = "-d -dit -itd -dp --detach --wait --no-start --abort-on-container-exit --exit-code-from";
const LOG_READERS: &str = "kubectl oc aws heroku az";

const SCRIPT_RUNNERS: &str = "npm pnpm yarn bun deno turbo nx lerna make just task rake composer poe";
const RUNNER_VALUES: &str = "-C -F -w -f --filter --dir --prefix --workspace --cwd workspace";
/// Words in a script's name that say that it runs on, and those that say that it ends after all.
const SERVING: &str = "dev develop start serve server runserver preview storybook devserver";
pub(super) const ENDING: &str = "build test tests lint check typecheck migrate seed deploy publish release install setup init \
    generate gen clean stop down reset e2e ci export compile deps bundle package format status";
const INTERPRETERS: &str = "node tsx ts-node ruby bash sh go cargo deno bun";

const WATCH_FLAGS: &str = "--watch --watchall --watch-all";
/// Their `--watch` follows something to its end.
const WATCH_TO_THE_END: &str = "gh glab argo argocd helm";
/// After a service has gone to the background, these keep its job alive or change nothing.
const AFTERTHOUGHTS: &str = "wait echo disown";

/// Whether the command is a server, a watcher or a log follower. It may be cut short.
pub(crate) fn is_service(command: &str) -> bool {
    has_service(&runs(command))
}

pub(super) fn has_service(runs: &[Run]) -> bool {
    let is_forever = |run: &Run| run.name == "while" && run.words().next().is_some_and(|w| listed("true :", w));
    let leaves = |run: &Run| listed("break exit return", &run.name) || run.has("break exit return");
    runs.iter().enumerate().any(|(at, run)| {
        let later = &runs[at + 1..];
        let stages = runs[at..].iter().take_while(|stage| stage.joint == Joint::Pipe).count();
        let is_left_behind = run.is_background
            && !later.iter().any(|run| run.name == "wait")
            && later.iter().any(|run| !run.is_background && !listed(AFTERTHOUGHTS, &run.name));
        (runs_on(run) || is_forever(run) && !later.iter().any(leaves))
            && !run.is_bounded
            && !is_left_behind
            && !later.iter().take(stages).any(stops_reading)
    })
}

/// Whether a stage of a pipeline ends by itself, and so ends what feeds it.
fn stops_reading(stage: &Run) -> bool {
    let is_limit = |word: &str| is_flag(word) && !word.starts_with("--") && word.contains(['m', 'q']);
    match &*stage.name {
        "head" => true,
        "grep" | "egrep" | "rg" => stage.has("--max-count --quiet") || stage.words().any(is_limit),
        "sed" => stage.words().any(|word| word.trim_end_matches(['}', ';', ' ']).ends_with(['q', 'Q'])),
        "awk" => stage.words().any(|word| word.contains("exit")),
        _ => stage.is_bounded || stage.has("-first"),
    }
}

fn runs_on(run: &Run) -> bool {
    if run.has("--help --version") {
        return false;
    }
    let fits = |service: &Service| {
        listed(service.names, &run.name)
            && (service.with.is_empty() || run.has(service.with))
            && !run.has(service.unless)
    };
    SERVICES.iter().any(fits)
        || run.has(WATCH_FLAGS) && !listed(WATCH_TO_THE_END, &run.name) && !run.has("rollout")
        || listed("cargo dotnet tsx vitest gulp grunt", &run.name) && run.operands().next() == Some("watch")
        || follows_file(run)
        || follows_containers(run)
        || runs_script(run)
        || runs_file(run)
}

/// The `f` may stand anywhere among short flags, as in `tail -100f` and `tail -fq`.
fn follows_file(run: &Run) -> bool {
    let follows = |word: &str| is_flag(word) && !word.starts_with("--") && word.contains(['f', 'F']);
    run.name == "tail" && (run.words().any(follows) || run.has("--follow")) && !run.has("--pid")
}

fn follows_containers(run: &Run) -> bool {
    let mut after_logs = run.words().skip_while(|word| !listed("logs log", word));
    let follows =
        after_logs.any(|word| listed("-f -tf -ft --follow", word) || word == "--tail" && run.name == "heroku");
    if listed(LOG_READERS, &run.name) {
        // The log of a cluster's job ends with the job.
        return follows && !run.words().any(|word| word.starts_with("job/")) || run.has("get") && run.has("-w");
    }
    let serves = run.has("up watch events") || run.has("run") && run.has("-p --publish");
    listed(CONTAINER_TOOLS, &run.name) && (follows || serves && !run.has(CONTAINER_ENDS))
}

/// `npm run dev`, `make serve`, or `yarn vite`.
fn runs_script(run: &Run) -> bool {
    if !listed(SCRIPT_RUNNERS, &run.name) {
        return false;
    }
    let mut words = run.words();
    while let Some(word) = words.next() {
        if listed(RUNNER_VALUES, word) {
            words.next();
        } else if !is_flag(word) && !listed("run run-script task", word) {
            let arguments = words.map(str::to_owned).collect();
            let as_program = || Run { name: program_name(word), arguments, ..Run::default() };
            return names_service(word) && !word.contains('.')
                || listed("pnpm yarn bun", &run.name) && !listed(SCRIPT_RUNNERS, word) && runs_on(&as_program());
        }
    }
    false
}

/// `node server.js`, `./scripts/dev.sh`, or `python manage.py runserver`.
fn runs_file(run: &Run) -> bool {
    let is_server = |name: &str| {
        let mut words = name.split(['.', '-', '_']);
        words.clone().any(|word| listed("server serve devserver", word)) && !words.any(|word| listed(ENDING, word))
    };
    if !listed(INTERPRETERS, &run.name) && !is_python(&run.name) {
        return run.operands().next().is_none() && (is_server(&run.name) || listed("dev dev.sh", &run.name));
    }
    let mut operands = run.operands().skip_while(|word| *word == "run");
    let is_run = !listed("go cargo", &run.name) || run.operands().next() == Some("run");
    let Some(file) = operands.next().filter(|file| is_run && !file.contains(' ') && !run.has("--test --check")) else {
        return false;
    };
    let script = Run { name: program_name(file), arguments: operands.map(str::to_owned).collect(), ..Run::default() };
    is_server(&script.name) && !script.has(ENDING)
        || !listed(INTERPRETERS, &script.name) && !is_python(&script.name) && runs_on(&script)
}

fn names_service(script: &str) -> bool {
    let mut words = script.split([':', '-', '_']);
    words.clone().any(|word| word == "watch")
        || words.clone().any(|word| listed(SERVING, word)) && !words.any(|word| listed(ENDING, word))
}
