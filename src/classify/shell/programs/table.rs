//! Programs that only read, and the arguments that make them write.
//!
//! Every list is of words separated by spaces. A program may have several rows; the first whose
//! verbs match is used.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    Status,
    /// Status that may list the probe's own helpers.
    Processes,
    Content,
    /// Its input, or the files it names.
    Files,
    /// As `Files`, with a pattern for a first operand.
    Search,
    /// As `Files`, cut by position.
    Page,
    /// Its input, or else the size of the files it names, which is status.
    Sizes,
    /// Only its arguments: it computes.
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
    /// Flags that change nothing of the question.
    pub cosmetic: &'static str,
    /// Flags whose value only bounds the wait.
    pub limits: &'static str,
    /// Flags whose value says how much of the end to show.
    pub counts: &'static str,
}

const STATUS: Reader = Reader {
    names: "",
    reads: Reads::Status,
    verbs: "",
    valued: "",
    writes: "",
    needs: "",
    max_operands: None,
    cosmetic: "--no-pager --no-color",
    limits: "",
    counts: "",
};
const CONTENT: Reader = Reader { reads: Reads::Content, ..STATUS };
const FILES: Reader = Reader { reads: Reads::Files, ..STATUS };
const GIT: Reader = Reader {
    names: "git",
    valued: "-C -c --git-dir --work-tree --contains --merged --no-merged --points-at",
    writes: "--output -O --open-files-in-pager",
    ..CONTENT
};
const CONTAINERS: Reader = Reader {
    names: "docker podman nerdctl docker-compose podman-compose crictl",
    valued: "-f -p -H --file --project-name --project-directory --profile --env-file --context \
        --host",
    writes: "--down-project",
    ..STATUS
};
const KUBECTL: Reader = Reader {
    names: "kubectl oc",
    valued: "-n --namespace --context --kubeconfig --cluster",
    limits: "--timeout --request-timeout",
    ..STATUS
};
pub(super) const CLOUD: Reader = Reader {
    writes: "--open --web",
    cosmetic: "--no-cli-pager --follow",
    counts: "--since --freshness --tail",
    ..STATUS
};

pub(super) const READERS: &[Reader] = &[
    // Text and files.
    Reader {
        names: "grep egrep fgrep zgrep rg ag findstr jq",
        reads: Reads::Search,
        writes: "--pre",
        cosmetic: "--line-buffered",
        ..STATUS
    },
    Reader { names: "head", reads: Reads::Page, ..STATUS },
    Reader {
        names: "cut tr nl tac rev column paste fold strings od hexdump zcat bzcat xzcat zstdcat \
            diff cmp comm less more file md5sum sha1sum sha256sum shasum cksum",
        ..FILES
    },
    Reader { names: "sort", writes: "-o -R --output --random-sort", ..FILES },
    Reader { names: "uniq xxd", max_operands: Some(1), ..FILES },
    Reader { names: "yq", writes: "-i -s --inplace --in-place --split-exp", ..FILES },
    Reader { names: "seq expr basename dirname numfmt", reads: Reads::Nothing, ..STATUS },
    Reader { names: "pwd realpath readlink printenv which type whoami id uname nproc", ..CONTENT },
    Reader { names: "env", writes: "-S --split-string", max_operands: Some(0), ..CONTENT },
    Reader { names: "command", needs: "-v", ..CONTENT },
    Reader { names: "tree", writes: "-o", ..CONTENT },
    Reader { names: "ls stat du df", ..STATUS },
    Reader { names: "wc", reads: Reads::Sizes, ..STATUS },
    Reader { names: "find", writes: "-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls", ..STATUS },
    Reader { names: "fd", writes: "-x -X --exec --exec-batch", ..STATUS },
    // Source control and CI.
    Reader { verbs: "branch!", writes: "-c -C -u --unset-upstream --set-upstream-to --edit-description", ..GIT },
    Reader { verbs: "status ls-remote", reads: Reads::Status, ..GIT },
    Reader {
        verbs: "log show diff blame grep shortlog describe rev-parse rev-list ls-files ls-tree \
            cat-file merge-base show-ref for-each-ref tag! remote! reflog! stash:list \
            stash:show worktree:list remote:get-url submodule:status",
        ..GIT
    },
    Reader { names: "gh", verbs: "run:list", valued: "-R --repo", ..STATUS },
    Reader {
        names: "gh glab",
        verbs: "status run:view run:watch pr:view pr:list pr:checks pr:status pr:diff \
            issue:view issue:list issue:status release:view release:list workflow:view \
            workflow:list repo:view auth:status ci:status ci:list ci:get ci:trace mr:view mr:list \
            mr:diff pipeline:list pipeline:status",
        valued: "-R --repo",
        writes: "-w --web",
        limits: "--interval",
        ..STATUS
    },
    Reader {
        names: "gh glab",
        verbs: "api",
        writes: "-X -f -F --method --field --raw-field --input graphql",
        ..STATUS
    },
    // Processes and the machine.
    Reader { names: "ps pgrep pstree pidof top tasklist", reads: Reads::Processes, ..STATUS },
    Reader {
        names: "jobs uptime free vmstat iostat mpstat w who lsblk lscpu sensors jps vm_stat \
            gpustat nvtop",
        ..STATUS
    },
    Reader { names: "hostname", max_operands: Some(0), writes: "-F --file", ..STATUS },
    Reader { names: "fuser", writes: "-k --kill", ..STATUS },
    Reader { names: "dmesg", writes: "-c -C -n -D -E --clear --read-clear --console-level", ..STATUS },
    Reader {
        names: "nvidia-smi",
        verbs: "! dmon pmon topo",
        valued: "-i -d -l -lms --id",
        writes: "-pm -pl -ac -rac -lgc -rgc -lmc -rmc -mig -am -caa -dm -fdm -r -e -p -f \
            --gpu-reset --filename --power-limit --persistence-mode --compute-mode --ecc-config \
            --lock-gpu-clocks --reset-gpu-clocks --lock-memory-clocks --reset-memory-clocks \
            --applications-clocks --reset-applications-clocks",
        limits: "-l -lms --loop",
        ..STATUS
    },
    Reader { names: "rocm-smi", needs: "--showuse --showmemuse --showmeminfo --showpids --showtemp", ..STATUS },
    // Networks.
    Reader { names: "lsof netstat dig nslookup host getent traceroute pg_isready", ..STATUS },
    Reader { names: "ss", writes: "-K -D --kill --diag", ..STATUS },
    Reader { names: "ping ping6", limits: "-W -w", counts: "-c", ..STATUS },
    Reader { names: "nc ncat netcat", needs: "-z", writes: "-l -e", limits: "-w", ..STATUS },
    Reader { names: "ip", verbs: "a! addr! link! route! addr:show link:show route:show route:get", ..STATUS },
    // Services.
    Reader {
        names: "systemctl",
        verbs: "! status show cat is-active is-failed is-enabled is-system-running list-units \
            list-jobs list-timers",
        valued: "-H -M -n -p -t",
        counts: "-n --lines",
        ..STATUS
    },
    Reader {
        names: "journalctl",
        writes: "--vacuum-size --vacuum-time --vacuum-files --rotate --flush --sync --setup-keys \
            --update-catalog --cursor-file --relinquish-var",
        cosmetic: "--no-pager -f -e -q --follow",
        counts: "-n -S --lines --since",
        ..STATUS
    },
    Reader { names: "service", needs: "status --status-all", ..STATUS },
    Reader { names: "launchctl", verbs: "list print", ..STATUS },
    Reader { names: "brew", verbs: "services:list services:info", ..STATUS },
    Reader { names: "sc", verbs: "query queryex qc", ..STATUS },
    Reader { names: "schtasks", verbs: "/query", ..STATUS },
    Reader { names: "pm2", verbs: "status list ls jlist show describe info logs pid", counts: "--lines", ..STATUS },
    Reader { names: "supervisorctl", verbs: "status tail pid", valued: "-c -s", ..STATUS },
    Reader { names: "tmux", verbs: "capture-pane capturep", needs: "-p", writes: ";", counts: "-S", ..STATUS },
    Reader { names: "tmux", verbs: "ls list-sessions list-windows list-panes has-session", writes: ";", ..STATUS },
    Reader { names: "screen", needs: "-ls -list", ..STATUS },
    Reader {
        names: "adb",
        verbs: "devices get-state logcat",
        valued: "-s",
        writes: "-c -f -G --clear",
        counts: "-t",
        ..STATUS
    },
    Reader { names: "xcrun", verbs: "simctl:list notarytool:info notarytool:history", ..STATUS },
    // Containers and clusters.
    Reader {
        verbs: "logs compose:logs container:logs service:logs",
        cosmetic: "--no-color --follow",
        counts: "-n --tail --since",
        ..CONTAINERS
    },
    Reader {
        verbs: "ps ls inspect stats top images info version port events wait compose:ps compose:ls \
            compose:top container:ls container:ps container:inspect image:ls image:inspect \
            service:ls service:ps service:inspect stack:ps stack:services node:ls network:ls \
            network:inspect volume:ls volume:inspect manifest:inspect system:df",
        ..CONTAINERS
    },
    Reader { verbs: "logs", cosmetic: "-f --follow", counts: "--tail --since --since-time", ..KUBECTL },
    Reader {
        verbs: "get describe top events wait version status cluster-info! rollout:status \
            rollout:history auth:can-i config:current-context config:get-contexts config:view",
        cosmetic: "-w --watch",
        ..KUBECTL
    },
    Reader { names: "helm", verbs: "status list ls history get", valued: "-n --namespace --kube-context", ..STATUS },
    Reader {
        names: "argocd argo flux",
        verbs: "get list logs app:get app:list app:history app:wait",
        writes: "--refresh --hard-refresh",
        valued: "-n",
        ..STATUS
    },
    Reader {
        names: "minikube vagrant colima limactl multipass tailscale kind",
        verbs: "status list get",
        writes: "--web",
        ..STATUS
    },
    Reader { names: "terraform tofu", verbs: "show output state:list state:show", ..STATUS },
    // Schedulers and hosted platforms.
    Reader { names: "squeue sacct sinfo sstat sprio seff qstat bjobs bpeek bhist condor_q atq", ..STATUS },
    Reader { names: "scontrol", verbs: "show", ..STATUS },
    Reader { names: "ray", verbs: "status list job:status job:logs job:list", ..STATUS },
    Reader {
        names: "nomad",
        verbs: "status job:status alloc:status alloc:logs node:status deployment:status",
        ..STATUS
    },
    Reader { names: "yarn", verbs: "application!", valued: "-status", needs: "-status -list", ..STATUS },
    Reader {
        names: "fly flyctl heroku vercel railway sky",
        verbs: "status logs ls list inspect queue ps! releases!",
        valued: "-a --app",
        counts: "-n --num --lines",
        ..STATUS
    },
    Reader { names: "gsutil rclone", verbs: "ls lsl lsf du size stat cat", ..STATUS },
    Reader { names: "hdfs hadoop", verbs: "dfs fs", needs: "-ls -du -count -test -cat -tail -stat", ..STATUS },
    Reader { names: "npm pnpm", verbs: "view info ls list", ..STATUS },
    // Data stores and queues.
    Reader {
        names: "redis-cli valkey-cli",
        verbs: "ping info dbsize get mget exists type llen lrange scard zcard xlen xinfo xpending \
            hget hgetall hlen keys lastsave role cluster:info cluster:nodes",
        valued: "-h -p -n -a -u --user",
        ..STATUS
    },
    Reader { names: "mysqladmin", verbs: "ping! status! processlist!", valued: "-h -u -P", ..STATUS },
    Reader { names: "rabbitmqctl", verbs: "status cluster_status list_queues list_consumers", ..STATUS },
    Reader {
        names: "kafka-consumer-groups kafka-consumer-groups.sh kafka-topics kafka-topics.sh",
        needs: "--describe --list",
        writes: "--execute --delete --alter",
        ..STATUS
    },
];
