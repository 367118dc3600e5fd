//! Commands that run until they are stopped: servers, watchers and log followers.
//!
//! A job that is wrongly taken for a service is no longer waited for. So a command must match exactly, and one that
//! only has a word such as `server` somewhere in it is none.

use super::invocations::{Invocation, invocations, is_python, program_name};
use super::lexer::Separator;
use crate::classify::text::{has_flag, is_flag, listed};

/// Every list is of words separated by spaces.
pub(crate) struct Service {
    pub names: &'static str,
    /// It runs on with one of these subcommands or flags. If there are none, it always does.
    pub with: &'static str,
    /// It ends when one of these is an argument.
    unless: &'static str,
}

const fn service(names: &'static str, with: &'static str, unless: &'static str) -> Service {
    Service { names, with, unless }
}

pub(crate) const SERVICES: &[Service] = &[
    // Servers.
    service(
        "http.server simplehttpserver uvicorn gunicorn hypercorn daphne granian waitress-serve http-server \
         live-server json-server serve lite-server browser-sync webpack-dev-server start-storybook puma unicorn \
         rackup sidekiq php-fpm jupyter-lab jupyter-notebook tensorboard sphinx-autobuild gradio mongod postgres \
         mysqld mariadbd redis-server valkey-server memcached rabbitmq-server nats-server etcd mailhog mailpit \
         prometheus traefik dockerd ngrok anvil ganache mitmdump vllm.entrypoints.openai.api_server llama-server \
         vite parcel",
        "",
        "--daemon --daemonize --fork --check-config --initialize --initialize-insecure --repair --single --inspect \
         optimize config",
    ),
    service(
        "next nuxt nuxi astro remix gatsby ng vue-cli-service react-scripts craco webpack rspack rsbuild expo \
         react-native nest storybook docusaurus vitepress wrangler netlify vercel strapi ember quasar tauri",
        "dev develop start serve preview",
        "exec",
    ),
    service(
        "mkdocs hugo jekyll mdbook zola hexo ollama vllm mlflow minio dx trunk bentoml symfony dvc",
        "serve server server:start ui",
        "-d --detach",
    ),
    service("flask streamlit fastapi chainlit caddy flutter", "run dev", ""),
    service("foreman overmind honcho", "start", ""),
    service("manage.py django-admin django", "runserver runserver_plus", ""),
    service("jupyter", "lab notebook server", "list stop build clean extension --generate-config"),
    service("rails", "s server", "-d --daemon"),
    service("php artisan", "-S serve queue:work queue:listen horizon", "--once --stop-when-empty"),
    service("mix iex", "phx.server --no-halt", ""),
    service("celery rq", "worker beat flower", "--burst"),
    service("gradle gradlew", "bootrun quarkusdev apprun --continuous", ""),
    service("mvn mvnw", "spring-boot:run quarkus:dev jetty:run", ""),
    service("hardhat", "node", ""),
    service("firebase", "serve emulators:start", ""),
    service("skaffold tilt", "dev up", ""),
    service("kubectl oc minikube cloudflared", "port-forward proxy tunnel", "delete list create login route info"),
    service("ssh", "-N -NL -nNT", "-f"),
    service("nc ncat", "-lk -k", ""),
    service("make just task rake", "serve runserver watch", ""),
    // Watchers.
    service("nodemon watch watchexec entr air reflex fswatch chokidar ts-node-dev watchmedo ptw bacon", "", "-g"),
    service("tsc rollup babel sass tailwindcss webpack mocha", "-w", ""),
    service("cargo dotnet tsx vitest gulp grunt", "watch", ""),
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
const CONTAINER_ENDS: &str =
    "-d -dit -itd -dp --detach --wait --no-start --abort-on-container-exit --exit-code-from --entrypoint";
const LOG_READERS: &str = "kubectl oc aws heroku az";

const SCRIPT_RUNNERS: &str = "npm pnpm yarn bun deno turbo nx lerna composer poe";
const INTERPRETERS: &str = "node tsx ts-node ruby php bash sh go cargo deno bun";
/// A script runs on if its name has one of these words, and no others but those for the parts of an application.
pub(crate) const SERVING: &str = "dev develop start serve server runserver preview storybook devserver watch";
const APPLICATION_PARTS: &str = "api app web ui site docs client frontend backend http css js local debug";
const DATA_STORES: &str = "db redis postgres mysql";
/// The only flags that a file such as `server.py` may be given. With any other it may do a job and end.
const SERVER_FLAGS: &str = "-p --port --host --bind --debug --reload";
/// Words that say that a command does a job and ends.
pub(super) const ENDING: &str = "build test tests lint check typecheck migrate seed deploy publish release install \
    setup init generate gen clean stop down reset e2e ci export compile deps bundle package format status help version";

/// Their `--watch` follows something to its end.
const WATCH_TO_THE_END: &str = "gh glab argo argocd helm";
/// After a service has gone to the background, these keep its job alive or change nothing.
const KEEPING_ALIVE: &str = "wait echo disown";

/// Whether the command is a server, a watcher or a log follower. It may be cut short.
pub(crate) fn is_service(command: &str) -> bool {
    has_service(&invocations(command))
}

pub(super) fn has_service(invocations: &[Invocation]) -> bool {
    let is_forever =
        |program: &Invocation| program.name == "while" && program.words().next().is_some_and(|w| listed("true :", w));
    let leaves = |program: &Invocation| listed("break exit return", &program.name) || program.has("break exit return");
    invocations.iter().enumerate().any(|(at, program)| {
        let later = &invocations[at + 1..];
        let never_ends = runs_on(program) || is_forever(program) && !later.iter().any(leaves);
        let is_left_behind = program.is_background
            && !later.iter().any(|program| program.name == "wait")
            && later.iter().any(|program| !program.is_background && !listed(KEEPING_ALIVE, &program.name));
        let stages = invocations[at..].iter().take_while(|stage| stage.separator == Separator::Pipe).count();
        never_ends && !program.has_time_limit && !is_left_behind && !later.iter().take(stages).any(stops_reading)
    })
}

/// Whether a stage of a pipeline ends by itself, and so ends what feeds it.
fn stops_reading(stage: &Invocation) -> bool {
    match &*stage.name {
        "head" => true,
        "grep" | "egrep" | "rg" => stage.words().any(|word| has_flag("-m -q --max-count --quiet", word)),
        "sed" => stage.words().any(|word| word.trim_end_matches(['}', ';', ' ']).ends_with(['q', 'Q'])),
        "awk" => stage.words().any(|word| word.contains("exit")),
        _ => stage.has_time_limit || stage.has("-first"),
    }
}

fn runs_on(program: &Invocation) -> bool {
    let subcommand = program.positionals().find(|word| *word != "clean").unwrap_or_default().to_ascii_lowercase();
    let is_listed = |service: &Service| {
        let matches = |word| if is_flag(word) { program.has(word) } else { word == subcommand };
        let serves =
            if service.with.is_empty() { !listed(ENDING, &subcommand) } else { service.with.split(' ').any(matches) };
        listed(service.names, &program.name) && serves && !program.has(service.unless)
    };
    let watches = program.has("--watch --watchall --watch-all")
        && !listed(WATCH_TO_THE_END, &program.name)
        && !program.has("rollout");
    let kinds = [follows_log, runs_container, runs_script, runs_file];
    !program.has("--help --version")
        && (SERVICES.iter().any(is_listed) || watches || kinds.iter().any(|kind| kind(program)))
}

fn follows_log(program: &Invocation) -> bool {
    let follows = |word| has_flag("-f -F --follow", word) || word == "--tail" && program.name == "heroku";
    if program.name == "tail" {
        return program.words().any(follows) && !program.has("--pid");
    }
    let has_logs = listed(LOG_READERS, &program.name) || listed(CONTAINER_TOOLS, &program.name) && !program.has("run");
    // The log of a cluster's job ends with the job.
    let is_of_job = program.words().any(|word| word.starts_with("job/"));
    let follows_log = program.words().skip_while(|word| !listed("logs log", word)).any(follows) && !is_of_job;
    has_logs && (follows_log || program.has("get") && program.has("-w"))
}

/// `docker compose up`, or `docker run` with a published port and either no command or one that is a service.
fn runs_container(program: &Invocation) -> bool {
    let mut words = program.positionals().skip_while(|word| listed("compose container", word));
    let serves = match words.next() {
        Some("up") => words.all(|name| listed(APPLICATION_PARTS, name) || listed(DATA_STORES, name)),
        Some("watch" | "events") => true,
        Some("run") => {
            program.has("-p --publish")
                && words.nth(1).is_none_or(|executable| runs_on(&program.starting_at(executable)))
        }
        _ => false,
    };
    listed(CONTAINER_TOOLS, &program.name) && serves && !program.has(CONTAINER_ENDS)
}

/// `npm run dev`, or `yarn vite`.
fn runs_script(program: &Invocation) -> bool {
    let mut words = program.positionals().filter(|_| listed(SCRIPT_RUNNERS, &program.name));
    let first = words.next();
    let first = if first == Some("workspace") { words.nth(1) } else { first };
    let Some(script) = first.into_iter().chain(words).find(|word| !listed("run run-script task", word)) else {
        return false;
    };
    let may_be_program = listed("pnpm yarn bun", &program.name) && !listed(SCRIPT_RUNNERS, script);
    names_service(script) || script.ends_with(":watch") || may_be_program && runs_on(&program.starting_at(script))
}

/// `node server.js`, `./scripts/dev.sh`, or `python manage.py runserver`.
fn runs_file(program: &Invocation) -> bool {
    let is_interpreter = |name: &str| listed(INTERPRETERS, name) || is_python(name);
    if !is_interpreter(&program.name) {
        let stem = program.name.split('.').next().unwrap_or_default();
        let is_named_so = listed("dev dev.sh", &program.name) || names_service(stem) && stem.contains("serve");
        let is_plain = program.positionals().next().is_none() && program.flags().all(|flag| listed(SERVER_FLAGS, flag));
        return is_named_so && is_plain && program.name.matches('.').count() <= 1;
    }
    let runs_code = (!listed("go cargo", &program.name) || program.operands().next() == Some("run"))
        && !program.has("--test --check");
    let file = program.operands().find(|word| *word != "run").filter(|file| runs_code && !file.contains(' '));
    file.is_some_and(|file| !is_interpreter(&program_name(file)) && runs_on(&program.starting_at(file)))
}

fn names_service(name: &str) -> bool {
    let mut words = name.split([':', '-', '_']);
    words.clone().any(|word| listed(SERVING, word))
        && words.all(|word| listed(SERVING, word) || listed(APPLICATION_PARTS, word))
}
