//! Which calls ask about the same thing.

use serde_json::json;

use super::{assert_all, probe, rows};
use crate::classify::Effect;
use crate::dialect::{effect as call, named_probe};

/// Each row is two commands, around `==` if they share a target and `=/=` if they do not.
#[track_caller]
fn check(tool: &str, table: &str) {
    assert_all(rows(table), |row| {
        let (left, right) = row.split_once("  ==  ").or(row.split_once("  =/=  ")).unwrap();
        (probe(tool, left).target == probe(tool, right).target) == row.contains("  ==  ")
    });
}

#[test]
fn bash_rewordings() {
    check(
        "bash",
        r#"
        tail -n 5 a.log  ==  sleep 9; cat "./a.log" 2>&1 | tail -50 || true # again
        tail a.log  ==  timeout 5 sudo tail -f a.log
        tail a.log  ==  date; echo "check 3"; f=a.log; tail $f
        tail a.log | grep x  ==  echo 2 && cat a.log 2>&1 | grep 'x'
        ls a; ps  ==  ps && ls a
        head -5 a  ==  head -n 5 a
        test -f a  ==  while [ ! -f a ]; do sleep 1; done
        test -f a  ==  n=0; while [ $n -lt 30 ]; do [ -f a ] && break; n=$((n+1)); sleep 1; done
        a=$(ls | wc -l); echo "n: $a"  ==  ls | wc -l
        curl -s a.example.test/x  ==  curl -sS -m 5 "a.example.test/x?at=$(date +%s)"
        curl a.example.test/x?p=1  ==  curl 'a.example.test/x?p=1&_=99'
        docker logs --tail 5 a  ==  docker logs a --since=2m
        journalctl -u a -n 20 --no-pager  ==  journalctl -u a --since '1 min ago'
        kubectl wait pod/a --timeout=5s  ==  kubectl wait pod/a --timeout 9s
        ls a  ==  bash -lc 'ls a'
    "#,
    );
}

#[test]
fn bash_different_questions() {
    check(
        "bash",
        r#"
        cd a; ls  =/=  cd b; ls
        grep 'a b' c  =/=  grep a b c
        grep ./a f  =/=  grep a f
        head -5 a  =/=  head -50 a
        tail -n +5 a  =/=  tail -n +50 a
        tail -50 a | head  =/=  tail -90 a | head
        tail -50 a | grep x | head -5  =/=  tail -50 a | grep y | head -5
        grep a < f  =/=  grep a < g
        kubectl logs -n a p  =/=  kubectl logs -n b p
        docker compose -f a logs  =/=  docker compose -f b logs
        docker exec a ls  =/=  docker exec b ls
        journalctl --since 1:00 --until 2:00  =/=  journalctl --since 1:30 --until 2:00
        A=1 ls  =/=  A=2 ls
        x=$(cat f); echo ${x:0:9}  =/=  x=$(cat f); echo ${x:9:9}
        [ $(wc -l < f) -gt 5 ]  =/=  [ $(wc -l < f) -gt 6 ]
        for i in {1..3}; do cat f$i; done  =/=  for i in {4..6}; do cat f$i; done
        for i in {1..3}; do curl a.example.test?p=$i; done  =/=  for i in {4..6}; do curl a.example.test?p=$i; done
        for i in {1..3}; do curl a.example.test?p=$((i*9)); done  =/=  for i in {4..6}; do curl a.example.test?p=$((i*9)); done
        curl -H 'A: 1' a.example.test  =/=  curl -H 'A: 2' a.example.test
        ls; echo $((2**8))  =/=  ls; echo $((2**9))
        ls; echo $((2*8))  =/=  ls; echo $((2*9))
        TZ=UTC date  =/=  TZ=EST date
    "#,
    );
}

#[test]
fn powershell() {
    check(
        "pwsh",
        r#"
        Get-Content .\a\b.log -Tail 5  ==  sleep 3; GC -Path 'a/b.log' -EA 0 | select -Last 9
        $a = gps x; $a.Id  ==  $b = Get-Process -Name x; "pid $($b.Id)"
        Test-Path a  ==  $n = 0; while (!(Test-Path a) -and $n -lt 9) { sleep 1; $n++ }
        irm http://a.example.test/x  ==  Invoke-RestMethod -Uri "http://a.example.test/x?t=$(Get-Random)" -Method Get
        irm http://a.example.test/aB  =/=  irm http://a.example.test/Ab
        (gi a).Length  =/=  (gi a).Mode
        (gc a)[0..9]  =/=  (gc a)[10..19]
        gc a | select -Last 9 -Skip 9  =/=  gc a | select -Last 9 -Skip 18
        gc a -Tail 50 | select -First 9  =/=  gc a -Tail 90 | select -First 9
        sls '\d' a  =/=  sls '\D' a
        sls -Pattern a -Path b  =/=  sls -Pattern b -Path a
        gps | ft Id  =/=  gps | ft Path
        gps | ? Name -eq a  =/=  gps | ? Name -eq b
        netstat | findstr :80  =/=  netstat | findstr :81
    "#,
    );
}

#[test]
fn a_log_is_one_target_in_both_shells_but_not_one_wording() {
    let (short, long) = (probe("bash", "tail -n 5 a.log"), probe("pwsh", "gc a.log -Tail 50"));
    assert_eq!(short.target, long.target);
    assert_ne!(short.wording, long.wording);
    assert_eq!(short.wording, probe("bash", "sleep 1; tail -5 a.log").wording);
}

#[test]
fn host_tools() {
    let table = [
        ("job_output", json!({ "job_id": "a" }), json!({ "job_id": "a", "wait": true }), true),
        ("job_output", json!({ "job_id": "a" }), json!({ "job_id": "b" }), false),
        ("read", json!({ "file_path": "a" }), json!({ "file_path": "./a" }), true),
        ("read", json!({ "file_path": "a" }), json!({ "file_path": "a", "offset": 9 }), false),
        ("bash", json!({ "command": "cd a && ls" }), json!({ "command": "ls", "workdir": "a" }), true),
        ("bash", json!({ "command": "ls" }), json!({ "command": "ls", "workdir": "a" }), false),
        ("ci", json!({ "run": 1 }), json!({ "run": 1, "description": "again" }), true),
        ("ci", json!({ "run": 1 }), json!({ "run": 2 }), false),
    ];
    assert_all(table, |(tool, left, right, same)| {
        let target = |arguments| match call(tool, arguments) {
            Effect::Probe(probe) => probe.target,
            _ => named_probe(tool, arguments).target,
        };
        (target(left) == target(right)) == *same
    });
}
