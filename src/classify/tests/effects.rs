//! Whether a call is work, a no-op or a probe, and how long it sleeps.

use serde_json::json;

use super::{assert_all, probe, rows, shell};
use crate::classify::Effect;
use crate::dialect::{effect as call, is_reader, named_probe};

fn name(effect: Effect) -> String {
    match effect {
        Effect::Work => "Work".into(),
        Effect::NoOp { .. } => "NoOp".into(),
        Effect::Probe(probe) => format!("{:?}", probe.kind),
    }
}

/// Each row is a command, with `⏎` for a line break.
#[track_caller]
fn check(tool: &str, expected: &str, table: &str) {
    let found = rows(table).map(|row| (row, name(shell(tool, &row.replace('⏎', "\n")))));
    assert_all(found, |(_, effect)| effect == expected);
}

#[test]
fn bash_status() {
    check(
        "bash",
        "Status",
        r#"
        tail -n 3 build.log 2>/dev/null || echo "no log yet"
        cat logs/run.txt
        gh run list -w build
        ls /dev/ttyUSB0
        tail /dev/shm/run.log
        psql -1Atc 'select count(*) from a where (b = 1)' -Uconnor
        mysql -uroot -psecret -BNe 'show processlist'
        wc -l < out.csv
        [ -f done ] && echo yes || echo no
        [[ -s out.json && ! -e lock ]]
        while pgrep -f train >/dev/null; do sleep 5; done; tail log
        while ! grep -q ready app.log; do sleep 1; done
        for ((i=0;i<9;i++)); do test -f x && break; sleep 1; done
        i=0; until [ -f x ] || [ $i -ge 9 ]; do sleep 1; i=$((i+1)); done
        end=$((SECONDS+60)); while [ $SECONDS -lt $end ]; do ls x && break; sleep 1; done
        s=$(curl -s http://a.example.test); case $s in ok*) echo up;; *) echo down;; esac
        for s in api web; do systemctl is-active $s; done
        echo "rows: $(wc -l < a) at $(date +%T)"
        date
        date -u +%FT%TZ; uptime
        kubectl -nprod get pods
        git status -uno
        ps aux | grep make | head && tail build.log
        ps -p $(cat run.pid) -o etime=
        ps aux | grep '[t]rain' | awk '{print $2, $10}'
        ls -t logs/*.log | head -1 | xargs tail -n 5
        curl -fsS -o /dev/null -w '%{http_code}' -H 'Accept: x' localhost:80
        curl -s "http://a.example.test/x?n=$RANDOM" | python3 -m json.tool
        wget -qO- http://a.example.test
        export KUBECONFIG=k; kubectl -n a rollout status deploy/b --timeout=5s
        K="kubectl -n a"; $K get pods
        kubectl exec -n a pod -- cat /tmp/status
        docker compose -f a.yml exec -T db pg_isready
        docker inspect -f '{{.State.Health.Status}}' db
        set -euo pipefail; git status -sb
        gh api repos/a/b/actions/runs/1 --jq .status
        gcloud builds describe 12 --format='value(status)'
        az vm show -n a
        aws --region x logs tail /a --since 5m
        nvidia-smi --query-gpu=memory.used --format=csv -i 0
        top -bn1 | head -15
        sqlite3 a.db 'select count(*) from t;'
        psql -h db -tAc "SELECT state FROM jobs WHERE id IN (1,2)"
        redis-cli -n 2 LLEN jobs
        adb shell ps
        systemctl --user status a
        npm --loglevel=warn ls
        aws glue get-job-run --run-id a
        gh api -X GET repos/a/b
        (echo > /dev/tcp/localhost/5432) 2>/dev/null && echo up
        watch -n 1 'ls out'
        pwsh -NoProfile -Command "Get-Service a"
        # wait⏎sleep 1⏎tail \⏎ -n 1 a
    "#,
    );
}

#[test]
fn bash_content() {
    check(
        "bash",
        "Content",
        r#"
        git -C app -c color.ui=never branch
        cat src/status.rs
        sed -n '1,20p;/a\/b/p' main.c
        sed 's/new/west/g' a
        awk '$3 > 5 {print $1 " > " $2}' a.tsv
        rg -n "rm -rf" .
        git -C a log --oneline -5
        git branch -a
        echo $PATH
        echo *
        command -v cargo
    "#,
    );
}

#[test]
fn bash_no_ops() {
    check(
        "bash",
        "NoOp",
        r#"
        true
        :
        # nothing
        sleep 5; echo 'rm -rf x'
        echo -e "a\nb" >&2
        printf 'check %d\n' 3
        n=3; echo "check $n"
        for i in 1 2 3; do echo "tick $i"; sleep 1; done
        cat <<'EOF'⏎done⏎EOF
        bash -c 'sleep 1'
    "#,
    );
}

#[test]
fn bash_work() {
    check(
        "bash",
        "Work",
        r#"
        gh pr view 7 -w
        gh run view 1 -vw
        glab mr view -w
        git branch -c copy
        git -C app branch -C copy
        git grep -Ovim x
        docker compose wait --down-project db
        docker-compose wait --down-project db
        argocd app get shop --refresh
        az webapp log show --open
        psql -c 'select "pg_terminate_backend"(7)'
        psql -c 'select jobs.count(7)'
        psql -c 'select nextval/**/(7)'
        mysql -e 'select `release_all`()'
        psql -1c 'delete from a' -c 'select 1'
        psql -c 'select 1' -wXc'drop table a'
        psql -c 'select 1' -1f fix.sql
        psql -c 'select 1' --comm 'drop table a'
        mysql -e 'select 1' -vve 'drop table a'
        cat /dev/ttyUSB0
        head -c 16 /dev/input/event0
        wc -c /dev/stdin
        cd /dev && cat ttyS0
        tail -n 1 < /dev/pts/3
        cat /proc/kmsg
        grep x /proc/7/fd/0
        cat /tmp/events_fifo
        sed 's|a|b|w out' a
        sed -n '/a/e date' a
        env -S 'rm x'
        cargo build
        ./status.sh
        ./tail x
        tail a; make
        tail a &
        tail a > b
        tail a >& b
        tail a 2>/dev/null >> b
        ls | tee a
        ls | grep a > b
        ls | grep a 2>&1 | sh
        (ls) > a
        [ a > b ]
        echo "$(rm a)"
        echo `rm a`
        echo ${a:-$(rm b)}
        echo ${a:-`rm b`}
        echo ${a:=1}
        cat <(rm a)
        cat <<EOF⏎$(rm a)⏎EOF
        cat <<EOF | sh⏎ls⏎EOF
        cat <<EOF && rm a⏎x⏎EOF
        for i in $(rm a); do ls; done
        for ((i=0;i<$(rm a);i++)); do ls; done
        ls() { rm a; }; ls
        $CMD a
        OPTS="-X POST"; curl $OPTS http://a.example.test
        curl $OPTS http://a.example.test
        curl -sd a http://a.example.test
        curl -XDELETE http://a.example.test
        curl -so a http://a.example.test
        curl -O http://a.example.test/a
        curl --json '{}' http://a.example.test
        wget http://a.example.test/a
        sed -i s/a/b/ f
        sed -ni p f
        sed 's/a/b/w out' f
        sed -e p -e 'w out' f
        sed '1e date' f
        awk '{print > "out"}' f
        awk '{print | "sh"}' f
        awk 'BEGIN{system("a")}'
        awk -i inplace 1 f
        find . -exec rm {} +
        sort -uo a a
        uniq a b
        ls | xargs rm
        ls | xargs git branch
        git branch -D a
        git tag v1
        git stash
        git -C log commit
        git diff --output=a
        gh api -X DELETE a
        gh run rerun 1
        docker compose up -d
        docker exec db rm a
        docker run a ps
        kubectl delete pod get
        kubectl rollout restart deploy/a
        ssh a.example.test 'ls; reboot'
        ssh a.example.test
        ssh -L 80:b:80 a.example.test sleep 5
        sudo systemctl restart a
        aws s3api get-object --bucket a --key b c
        aws sqs receive-message
        aws stepfunctions get-activity-task --activity-arn a
        npm --loglevel info install
        docker --log-level info compose up -d
        helm --description list upgrade a b
        psql -qf a.sql -c 'select 1'
        curl -s http://a.example.test/queue/next?n=1
        gcloud compute instances delete list
        nvidia-smi -pl 200
        journalctl --vacuum-time=1d
        tmux send-keys -t a ls Enter
        psql -c "select pg_terminate_backend(1)"
        psql -c "select 1; drop table a"
        psql -c "select * into b from a"
        redis-cli incr a
        date -s 12:00
        git branch -uorigin/main
        git branch -vumain
        psql -c "select 1" -c"delete from a"
        ps aux | grep make | head && rm build.log
        date -d yesterday
        kill 12
        echo stop > /dev/tcp/localhost/5432
        echo abc | tail -c 2
        nc a.example.test 80
        cd a
        cd ..; ls
        a=1
        a=$(cat f)
        export A=1
        DIR=/a; echo $DIR
        n=$((n+1)); sed -n ${n}p f
        echo $((2**20))
        echo $((6*7))
        echo {1..5}
        echo abc | base64
        echo abc | wc -c
        echo abc | tr a b
        for i in 1 2 3; do echo $((i*i)); done
        [ 1 -lt 2 ] && echo yes
        printf '%x' 255
        echo $RANDOM
        head -c 8 /dev/urandom | xxd
        od -An -N4 < /dev/urandom
        tail "a
    "#,
    );
}

#[test]
fn powershell_status() {
    check(
        "pwsh",
        "Status",
        r#"
        Get-Content "$env:TEMP\a.log" -Tail:5 2>$null
        $log = 'a.log'; if (Test-Path $log) { gc $log -Tail 3 } elseif (Test-Path b) { 'b' } else { 'none' }
        (Get-ChildItem out -Filter *.png | Measure-Object).Count
        @(Get-Process a -EA 0).Count
        gps | ? { $_.CPU -gt 1 -and $_.Name -ne 'a' } | sort CPU -Descending | ft Id, Name -AutoSize
        gi a | select Name, @{n='MB';e={[math]::Round($_.Length / 1MB, 1)}}
        gci | % { "$($_.Name) $($_.Length)" }
        1..5 | ForEach-Object { Start-Sleep 1; Test-Path a }
        $n = 0; do { sleep 1; $n++ } until ((Test-Path a) -or $n -ge 9)
        for ($i = 0; $i -lt 5; $i++) { if (Test-Path a) { break }; sleep 1 }
        try { (iwr http://a.example.test/x -UseBasicParsing).StatusCode } catch { $_.Exception.Message }
        "{0:N0} bytes at {1}" -f (gi a).Length, (Get-Date)
        $ErrorActionPreference = 'Stop'; Get-Service a
        [pscustomobject]@{ Up = (Test-Path a); At = [DateTime]::Now }
        [System.IO.File]::Exists('a')
        Get-Date -Format HH:mm:ss
        tasklist /fi "imagename eq a.exe"
        sc.exe query a
        timeout /t 5; Get-ScheduledTask a | % State
        curl.exe -s http://a.example.test/x?a=1
        docker ps --filter name=a --format '{{.Status}}'
        kubectl logs a --tail=5 2>&1 | Select-String error
        & git status
        cd C:\a; Test-Path b && echo yes
        Receive-Job 1 -Keep
    "#,
    );
}

#[test]
fn powershell_no_ops() {
    check(
        "pwsh",
        "NoOp",
        r#"
        # nothing
        'waiting'
        $null
        Write-Host "check 3" -ForegroundColor Green
        Start-Sleep -Milliseconds 500; Write-Output ok | Out-Null
        [Threading.Thread]::Sleep(100)
    "#,
    );
}

#[test]
fn powershell_work() {
    check(
        "pwsh",
        "Work",
        r#"
        sc query text
        set -e
        Get-Content \\.\pipe\events
        dotnet test
        gc a > b
        gc a>b
        'a' > b
        gc a | Out-File b
        gps a | Stop-Process
        gps a | % Kill
        gps a | % { $_.Kill() }
        gps a | ? { $_.Kill() }
        (gi a).Delete()
        (gi a).IsReadOnly = $true
        [IO.File]::WriteAllText('a', 'b')
        [IO.StreamWriter]'a'
        "$(Remove-Item a)"
        Test-Path a$(Remove-Item b)
        irm http://a.example.test -Method Post
        irm http://a.example.test -Me Post
        iwr http://a.example.test -OutFile a
        irm @request
        & $tool
        . .\a.ps1
        gc a &
        $a = 1
        $a = gc f
        $env:A = 'b'
        $n++; gc "a$n"
        Set-Location a
        Receive-Job 1
        Get-Random
        1GB
        2 + 2
        1..3 | % { $_ * 2 }
        [int]'7'
        'a' | Measure-Object -Character
    "#,
    );
}

#[test]
fn certain_sleep() {
    let table = [
        ("bash", "sleep 1m 0.5", 60_500),
        ("bash", "cd a && sleep 30 && ls", 30_000),
        ("bash", "n=4; sleep $((n*60)); ls", 240_000),
        ("bash", "ls a || sleep 30", 0),
        ("bash", "until ls a; do sleep 5; done", 5_000),
        ("bash", "for i in {1..9}; do ls a && break; sleep 5; done", 5_000),
        ("bash", "for i in $(seq 9); do ls a; sleep 5; done", 45_000),
        ("bash", "timeout 10 sleep 99; ls", 10_000),
        ("bash", "ssh a.example.test 'sleep 7; ls'", 7_000),
        ("pwsh", "Start-Sleep -Seconds (2*60); ls", 120_000),
        ("pwsh", "sleep -m 250", 250),
        ("pwsh", "foreach ($n in 1..8) { sleep 5 }", 40_000),
        ("pwsh", "for ($i=0; $i -lt 3; $i++) { ls; sleep 5 }", 15_000),
        ("pwsh", "foreach ($n in 1..8) { if (Test-Path a) { return }; sleep 5 }", 5_000),
    ];
    assert_all(table, |(tool, command, expected)| match shell(tool, command) {
        Effect::NoOp { sleep_ms } => sleep_ms == *expected,
        Effect::Probe(probe) => probe.sleep_ms == *expected,
        Effect::Work => false,
    });
}

#[test]
fn host_tools() {
    let table = [
        ("job_output", json!({ "job_id": "a", "wait": true }), "OwnWork"),
        ("job_output", json!({ "job_id": 1 }), "Work"),
        ("list_agents", json!({}), "OwnWork"),
        ("job_list", json!("junk"), "Work"),
        ("terminal_read", json!({ "sessionId": "a" }), "Status"),
        ("terminal_send", json!({ "sessionId": "a" }), "Work"),
        ("read", json!({ "file_path": "a.log" }), "Status"),
        ("read", json!({ "file_path": "a.rs" }), "Content"),
        ("str_replace_editor", json!({ "command": "view", "path": "a" }), "Content"),
        ("str_replace_editor", json!({ "command": "create", "path": "a" }), "Work"),
        ("bash", json!({ "command": "ls", "run_in_background": true }), "Work"),
        ("bash", json!({ "command": "ls", "sandbox_permissions": "workspace-write" }), "Work"),
        ("bash", json!([]), "Work"),
    ];
    assert_all(table, |(tool, arguments, expected)| {
        name(call(tool, arguments)) == *expected && (*expected == "Work" || is_reader(tool))
    });
}

#[test]
fn labels() {
    let table = [
        ("bash", "date; sleep 5 && tail  -n 3 build.log 2>&1", "tail -n 3 build.log"),
        ("bash", "ps aux | grep a; ls b", "ps aux | grep a; ls b"),
        ("bash", "s=$(cat a.log); echo $s", "cat a.log"),
        ("bash", "wc -l < a", "wc -l < a"),
        ("pwsh", "sleep 5; (Get-Service A).Status", "(Get-Service A).Status"),
    ];
    let found = table.map(|(tool, command, expected)| (probe(tool, command).label, expected));
    assert_all(found, |(label, expected)| label == expected);
    assert_eq!(probe("bash", &format!("ls {}", "é".repeat(200))).label.chars().count(), 80);
    assert_eq!(named_probe("ci_status", &json!({ "run": 7, "description": "a" })).label, "ci_status 7");
}
