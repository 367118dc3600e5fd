//! Programs that only read, and the arguments that make them write.
//!
//! Every list is of words separated by spaces. A program may have several rows; the first whose
//! verbs match is used.

use crate::classify::text::setters;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    /// Something that changes by itself.
    Status,
    /// A list of processes, which may include the command's own pipeline.
    Processes,
    /// Something that changes only when it is worked on.
    Content,
    /// Its input, or the files it names.
    Files,
    /// As `Files`, with a pattern for a first operand.
    Search,
    /// As `Files`, of which it shows only a part.
    Page,
    /// Its input, or else the size of the files it names, which is status.
    Sizes,
    /// It reads nothing, and only computes from its arguments.
    Nothing,
}

pub(super) struct Reader {
    pub names: &'static str,
    pub reads: Reads,
    /// The subcommands that read, if not all do. `run:view` is two words; after `tag!` no operand
    /// may follow.
    pub verbs: &'static str,
    /// Flags whose value must not be taken for a verb or an operand.
    pub valued: &'static str,
    /// Arguments that make it write. A single letter also counts inside a cluster.
    pub writes: &'static str,
    /// It only reads when given one of these.
    pub needs: &'static str,
    /// An operand beyond these is written to.
    pub max_operands: Option<usize>,
    /// Flags that make no difference to what it shows.
    pub cosmetic: &'static str,
    /// Flags whose value only limits how long it waits.
    pub limits: &'static str,
    /// Flags whose value says how much of the end to show.
    pub counts: &'static str,
}

const fn reader(reads: Reads, names: &'static str) -> Reader {
    let cosmetic = "--no-pager --no-color";
    Reader {
        names,
        reads,
        verbs: "",
        valued: "",
        writes: "",
        needs: "",
        max_operands: None,
        cosmetic,
        limits: "",
        counts: "",
    }
}

const fn status(names: &'static str) -> Reader {
    reader(Reads::Status, names)
}

setters!(Reader, verbs valued writes needs cosmetic limits counts: &'static str, reads: Reads, max_operands: Option<usize>);

const GIT: Reader = reader(Reads::Content, "git")
    .valued("-C -c --git-dir --work-tree --contains --merged --no-merged --points-at")
    .writes("--output -O --open-files-in-pager");
const CONTAINERS: Reader = status("docker podman nerdctl docker-compose podman-compose crictl")
    .valued("-f -p -H --file --project-name --project-directory --profile --env-file --context --host")
    .writes("--down-project");
const KUBECTL: Reader = status("kubectl oc")
    .valued("-n --namespace --context --kubeconfig --cluster")
    .limits("--timeout --request-timeout");
pub(super) const CLOUD: Reader =
    status("").writes("--open --web").cosmetic("--no-cli-pager --follow").counts("--since --freshness --tail");

pub(super) const READERS: &[Reader] = &[
    // Text and files.
    reader(Reads::Search, "grep egrep fgrep zgrep rg ag findstr jq").writes("--pre").cosmetic("--line-buffered"),
    reader(Reads::Page, "head"),
    reader(
        Reads::Files,
        "cut tr nl tac rev column paste fold strings od hexdump zcat bzcat xzcat zstdcat diff cmp comm less \
            more file md5sum sha1sum sha256sum shasum cksum",
    ),
    reader(Reads::Files, "sort").writes("-o -R --output --random-sort"),
    reader(Reads::Files, "uniq xxd").max_operands(Some(1)),
    reader(Reads::Files, "yq").writes("-i -s --inplace --in-place --split-exp"),
    reader(Reads::Nothing, "seq expr basename dirname numfmt"),
    reader(Reads::Content, "pwd realpath readlink printenv which type whoami id uname nproc"),
    reader(Reads::Content, "env").writes("-S --split-string").max_operands(Some(0)),
    reader(Reads::Content, "command").needs("-v"),
    reader(Reads::Content, "tree").writes("-o"),
    status("ls stat du df"),
    reader(Reads::Sizes, "wc"),
    status("find").writes("-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls"),
    status("fd").writes("-x -X --exec --exec-batch"),
    // Source control and CI.
    GIT.verbs("branch!").writes("-c -C -u --unset-upstream --set-upstream-to --edit-description"),
    GIT.verbs("status ls-remote").reads(Reads::Status),
    GIT.verbs(
        "log show diff blame grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file merge-base \
            show-ref for-each-ref tag! remote! reflog! stash:list stash:show worktree:list remote:get-url \
            submodule:status",
    ),
    status("gh").verbs("run:list").valued("-R --repo"),
    status("gh glab")
        .verbs(
            "status run:view run:watch pr:view pr:list pr:checks pr:status pr:diff issue:view issue:list \
            issue:status release:view release:list workflow:view workflow:list repo:view auth:status ci:status \
            ci:list ci:get ci:trace mr:view mr:list mr:diff pipeline:list pipeline:status",
        )
        .valued("-R --repo")
        .writes("-w --web")
        .limits("--interval"),
    status("gh glab").verbs("api").writes("-X -f -F --method --field --raw-field --input graphql"),
    // Processes and the machine.
    reader(Reads::Processes, "ps pgrep pstree pidof top tasklist"),
    status("jobs uptime free vmstat iostat mpstat w who lsblk lscpu sensors jps vm_stat gpustat nvtop"),
    status("hostname").writes("-F --file").max_operands(Some(0)),
    status("fuser").writes("-k --kill"),
    status("dmesg").writes("-c -C -n -D -E --clear --read-clear --console-level"),
    status("nvidia-smi")
        .verbs("! dmon pmon topo")
        .valued("-i -d -l -lms --id")
        .writes(
            "-pm -pl -ac -rac -lgc -rgc -lmc -rmc -mig -am -caa -dm -fdm -r -e -p -f --gpu-reset --filename \
            --power-limit --persistence-mode --compute-mode --ecc-config --lock-gpu-clocks --reset-gpu-clocks \
            --lock-memory-clocks --reset-memory-clocks --applications-clocks --reset-applications-clocks",
        )
        .limits("-l -lms --loop"),
    status("rocm-smi").needs("--showuse --showmemuse --showmeminfo --showpids --showtemp"),
    // Networks.
    status("lsof netstat dig nslookup host getent traceroute pg_isready"),
    status("ss").writes("-K -D --kill --diag"),
    status("ping ping6").limits("-W -w").counts("-c"),
    status("nc ncat netcat").needs("-z").writes("-l -e").limits("-w"),
    status("ip").verbs("a! addr! link! route! addr:show link:show route:show route:get"),
    // Services.
    status("systemctl")
        .verbs("! status show cat is-active is-failed is-enabled is-system-running list-units list-jobs list-timers")
        .valued("-H -M -n -p -t")
        .counts("-n --lines"),
    status("journalctl")
        .writes(
            "--vacuum-size --vacuum-time --vacuum-files --rotate --flush --sync --setup-keys --update-catalog \
            --cursor-file --relinquish-var",
        )
        .cosmetic("--no-pager -f -e -q --follow")
        .counts("-n -S --lines --since"),
    status("service").needs("status --status-all"),
    status("launchctl").verbs("list print"),
    status("brew").verbs("services:list services:info"),
    status("sc").verbs("query queryex qc"),
    status("schtasks").verbs("/query"),
    status("pm2").verbs("status list ls jlist show describe info logs pid").counts("--lines"),
    status("supervisorctl").verbs("status tail pid").valued("-c -s"),
    status("tmux").verbs("capture-pane capturep").needs("-p").writes(";").counts("-S"),
    status("tmux").verbs("ls list-sessions list-windows list-panes has-session").writes(";"),
    status("screen").needs("-ls -list"),
    status("adb").verbs("devices get-state logcat").valued("-s").writes("-c -f -G --clear").counts("-t"),
    status("xcrun").verbs("simctl:list notarytool:info notarytool:history"),
    // Containers and clusters.
    CONTAINERS
        .verbs("logs compose:logs container:logs service:logs")
        .cosmetic("--no-color --follow")
        .counts("-n --tail --since"),
    CONTAINERS.verbs(
        "ps ls inspect stats top images info version port events wait compose:ps compose:ls compose:top \
            container:ls container:ps container:inspect image:ls image:inspect service:ls service:ps \
            service:inspect stack:ps stack:services node:ls network:ls network:inspect volume:ls volume:inspect \
            manifest:inspect system:df",
    ),
    KUBECTL.verbs("logs").cosmetic("-f --follow").counts("--tail --since --since-time"),
    KUBECTL
        .verbs(
            "get describe top events wait version status cluster-info! rollout:status rollout:history auth:can-i \
            config:current-context config:get-contexts config:view",
        )
        .cosmetic("-w --watch"),
    status("helm").verbs("status list ls history get").valued("-n --namespace --kube-context"),
    status("argocd argo flux")
        .verbs("get list logs app:get app:list app:history app:wait")
        .valued("-n")
        .writes("--refresh --hard-refresh"),
    status("minikube vagrant colima limactl multipass tailscale kind").verbs("status list get").writes("--web"),
    status("terraform tofu").verbs("show output state:list state:show"),
    // Schedulers and hosted platforms.
    status("squeue sacct sinfo sstat sprio seff qstat bjobs bpeek bhist condor_q atq"),
    status("scontrol").verbs("show"),
    status("ray").verbs("status list job:status job:logs job:list"),
    status("nomad").verbs("status job:status alloc:status alloc:logs node:status deployment:status"),
    status("yarn").verbs("application!").valued("-status").needs("-status -list"),
    status("fly flyctl heroku vercel railway sky")
        .verbs("status logs ls list inspect queue ps! releases!")
        .valued("-a --app")
        .counts("-n --num --lines"),
    status("gsutil rclone").verbs("ls lsl lsf du size stat cat"),
    status("hdfs hadoop").verbs("dfs fs").needs("-ls -du -count -test -cat -tail -stat"),
    status("npm pnpm").verbs("view info ls list"),
    // Data stores and queues.
    status("redis-cli valkey-cli")
        .verbs(
            "ping info dbsize get mget exists type llen lrange scard zcard xlen xinfo xpending hget hgetall hlen \
            keys lastsave role cluster:info cluster:nodes",
        )
        .valued("-h -p -n -a -u --user"),
    status("mysqladmin").verbs("ping! status! processlist!").valued("-h -u -P"),
    status("rabbitmqctl").verbs("status cluster_status list_queues list_consumers"),
    status("kafka-consumer-groups kafka-consumer-groups.sh kafka-topics kafka-topics.sh")
        .needs("--describe --list")
        .writes("--execute --delete --alter"),
];
