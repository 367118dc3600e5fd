//! Which results say the same thing, and which ask for a pause.

use super::{assert_all, probe, rows};
use crate::classify::{BackOff, back_off, fingerprint, mask_work};

/// Each row is two results, around `==` if they say the same and `=/=` if they do not.
#[track_caller]
fn check(hash: impl Fn(&str) -> u64, table: &str) {
    assert_all(rows(table), |row| {
        let (left, right) = row.split_once("  ==  ").or(row.split_once("  =/=  ")).unwrap();
        let [left, right] = [left, right].map(|result| hash(&result.replace('⏎', "\n")));
        (left == right) == row.contains("  ==  ")
    });
}

#[track_caller]
fn check_command(tool: &str, command: &str, table: &str) {
    let probe = probe(tool, command);
    check(|result| probe.mask(result).fingerprint, table);
}

#[test]
fn what_moves_by_itself_is_masked() {
    check(
        fingerprint,
        r#"
        at 2026-03-09T23:59:58.1Z ok  ==  at 2026-03-10T00:00:02.25Z ok
        2026-03-09 14:07:03,211 INFO  ==  2026-03-09 14:07:09,850 INFO
        Mar  9 23:59:58 host a  ==  Mar 10 00:00:02 host a
        Mon, 09 Mar 2026 23:59:58 GMT  ==  Tue, 10 Mar 2026 00:00:02 GMT
        Monday, March 9, 2026 11:59:58 PM  ==  Tuesday, March 10, 2026 12:00:02 AM
        [09/Mar/2026:14:07:03 +0000]  ==  [09/Mar/2026:14:07:09 +0000]
        checked-14:07:03  ==  checked-14:07:09
        a   59s  b  ==  a 3d4h b
        Up 11 seconds  ==  Up About a minute
        Up Less than a second  ==  Up 2 hours
        2 days ago  ==  3 days ago
        59:58 node  ==  1-01:00:02 node
        [00:10<05:00]  ==  [00:14<04:56]
        time=0.04 ms  ==  time=12 ms
        {"uptime":5,"elapsed_ms":1.5}  ==  {"uptime":9,"elapsed_ms":22}
        {"polledAt":1773049310}  ==  {"polledAt":1773049319}
        TotalSeconds : 5.1  ==  TotalSeconds : 9.25
        "RequestId": "a-1"  ==  "RequestId": "b-2"
        load average: 0.1, 0.2  ==  load average: 0.3, 0.2
        Request ID: a-1  ==  Request ID: b-2
        failed (request id req_a1)  ==  failed (request id req_b2)
        bash: line 1:  4013 Segmentation fault  ==  bash: line 1: 14026 Segmentation fault
        read tcp 10.0.0.2:40037->10.0.0.9:5432  ==  read tcp 10.0.0.2:51874->10.0.0.9:5432
        (node:4121) Warning  ==  (node:4188) Warning
        open '/tmp/tmpabcdefgh/a.db'  ==  open '/tmp/tmp0_x9k2lq/a.db'
        in /tmp/tmp.X8s7dQpLmn  ==  in /tmp/tmp.abcdefghij
        at /tmp/pytest-of-u/pytest-7/a0  ==  at /tmp/pytest-of-u/pytest-8/a0
        /tmp/go-build2841/a /tmp/go-build284117/b  ==  /tmp/go-build2841/a /tmp/go-build911352/b
        C:\Temp\run-k3Jd9x\a.txt  ==  C:\Temp\run-Pq81zz\a.txt
        _logs/2026-03-09T14_07_03_211Z-debug-0.log  ==  _logs/2026-03-09T14_07_09_850Z-debug-0.log
        worker cpu=12% rss=5  ==  worker cpu=97.5% rss=5
        {"cpu_percent":12,"state":"up"}  ==  {"cpu_percent":40,"state":"up"}
        busy (3.5% CPU)  ==  busy (81% CPU)
        NAME  DONE  CPU %⏎a     10%   3.1%  ==  NAME  DONE  CPU %⏎a     10%   44.0%
        ⠋ building  ==  ⠙ building
        building |  ==  building /
    "#,
    );
}

#[test]
fn progress_is_not_masked() {
    check(
        fingerprint,
        r#"
        12 files  =/=  13 files
        12%  =/=  13%
        12M  =/=  13M
        12 MB  =/=  13 MB
        3/9  =/=  4/9
        12 S node  =/=  13 S node
        page: 1  =/=  page: 2
        stage=1  =/=  stage=2
        timeouts: 1  =/=  timeouts: 2
        created_at: 1  =/=  created_at: 2
        1773049310  =/=  1773049319
        loaded 12 days  =/=  loaded 13 days
        loaded 2026-03-01  =/=  loaded 2026-03-02
        cursor 2026-03-01T00:00:00Z  =/=  cursor 2026-03-02T00:00:00Z
        4096 Mar 9 14:07 a  =/=  8192 Mar 9 14:07 a
        main.rs:12:34  =/=  main.rs:13:34
        0x0000555555555131 in main  =/=  0x0000555555555135 in main
        crc 0x1a2b3c4d  =/=  crc 0x1a2b3c4e
        wrote /tmp/out/part-0012.csv  =/=  wrote /tmp/out/part-0013.csv
        wrote /tmp/rows-15000.csv  =/=  wrote /tmp/rows-20000.csv
        /tmp/tmp.X8s7dQpLmn  =/=  /tmp/tmp.abcdefghij
        pkg@abc1234  =/=  pkg@abc1235
        cpu: 2  =/=  cpu: 4
        cpu tests 12%  =/=  cpu tests 13%
        done 12% cpu: 3%  =/=  done 13% cpu: 3%
        3% cpu, 12% done  =/=  3% cpu, 13% done
        NAME  DONE  CPU %⏎a     10%   3.1%  =/=  NAME  DONE  CPU %⏎a     11%   3.1%
        api-7d  =/=  api-8d
        3d4f1a2  =/=  5d4f1a2
        request id missing  =/=  request id invalid
        mutants, 12 Killed  =/=  mutants, 13 Killed
        0.0.0.0:8080->80/tcp  =/=  0.0.0.0:8081->80/tcp
        pull_request_id: 1  =/=  pull_request_id: 2
        14:07:03 a  =/=  14:07:03 a⏎14:07:09 a
    "#,
    );
}

#[test]
fn a_result_with_only_newly_issued_ids_is_the_same() {
    let table = r#"
        <Job object at 0x7f3a1c02b8e0>  ==  <Job object at 0x7fe91d4c0a30>
        main.run(0xc000012345)  ==  main.run(0xc0000a8010)
        was com.a.Cart@1b6d3586  ==  was com.a.Cart@74a14482
        Entry #410 stored.  ==  Entry #411 stored.
        {"ok":true,"id":"msg_8f3Ka92LmQ"}  ==  {"ok":true,"id":"msg_1b7Zx40PtR"}
        {"commentId":1870034412}  ==  {"commentId":1870039977}
        Created OPS-412  ==  Created OPS-413
        https://a.test/issues/41  ==  https://a.test/issues/42
        [main 3d4f1a2] Fix  ==  [main 9c01be7] Fix
        saved as 1d10978f-af8c-463a-aac3-0548f347927c  ==  saved as 58eebb9c-68e2-48e1-afa9-87ca19ef1452
        Randomized with seed 35944  ==  Randomized with seed 20572
        button "Next" [ref=e49]  ==  button "Next" [ref=e358]
        Entry #410 stored, 13 left  =/=  Entry #411 stored, 12 left
        Entry #411 stored.  =/=  Entry #410 stored.
        Entry #410 stored.  =/=  Entry #411 failed.
        Batch #3 done  =/=  Batch #4 done
        Deleted ticket #41  =/=  Deleted ticket #42
        copied rows to id 5000  =/=  copied rows to id 6000
        {"next_cursor":"9f8e7d6c5b"}  =/=  {"next_cursor":"1a2b3c4d5e"}
        3d4f1a2 Fix  =/=  9c01be7 Fix
        job:7ee6db3e-fc24  =/=  job:b1095a28-d73e
        size 123456B  =/=  size 223456B
        wrote part-0012.csv  =/=  wrote part-0013.csv
        done 3/9  =/=  done 4/9
    "#;
    assert_all(rows(table), |row| {
        let (earlier, later) = row.split_once("  ==  ").or(row.split_once("  =/=  ")).unwrap();
        let [earlier, mut later] = [earlier, later].map(|result| mask_work("", result).shape());
        later.differs_only_in_ids(&earlier) == row.contains("  ==  ")
    });
}

#[test]
fn the_command_says_which_numbers_are_noise() {
    check_command("bash", "date +%s; ls | wc -l", "1773049310⏎5  ==  1773049319⏎5\n1773049310⏎5  =/=  1773049310⏎6");
    check_command("bash", "ps -o pid=,etimes=,rss= -p 7", "7 99 5  ==  7 103 5\n7 99 5  =/=  7 99 6");
    check_command("bash", "ps -o pid,etimes -p 7; ls", "PID ELAPSED⏎  7      99  ==  PID ELAPSED⏎  7     103");
    check_command("bash", "ps aux | grep '[a]'", "u 7 97.5 1.2 500 a  ==  u 7 101.0 1.2 500 a");
    check_command("bash", "docker stats --format '{{.CPUPerc}} {{.PIDs}}'", "3.1% 4  ==  9.25% 4\n3.1% 4  =/=  3.1% 5");
    check_command("bash", "rg a b; rg a b", "1:a⏎2:a  ==  1:a⏎2:a⏎1:a⏎2:a");
    check_command("bash", "du a; pgrep -c b", "4 a⏎1  ==  1⏎4 ./a");
    check_command("bash", "pgrep -f a", "7⏎90  ==  7⏎95\n7⏎90  =/=  95");
    check_command("bash", "pgrep -af a", "7 a⏎90 bash -c pgrep -af a  ==  7 a⏎95 bash -c sleep 1; pgrep -af a");
    check_command("bash", "echo $(( $(date +%s) - $(stat -c %Y a) ))", "41  ==  45");
    check_command("pwsh", r#""age $((New-TimeSpan -Start (gi a).LastWriteTime).Seconds)""#, "age 41  ==  age 45");
    check_command(
        "bash",
        r#"echo "idle $(( $(date +%s) - 5 )), $(ls | wc -l) files""#,
        "idle 4, 5 files  ==  idle 9, 5 files\nidle 4, 5 files  =/=  idle 4, 6 files",
    );
    check_command("bash", "for i in 1 2 3; do cat a; sleep 1; done", "a⏎a  ==  a⏎a⏎a\na⏎a  =/=  a⏎b");
    check_command("bash", r#"n=0; for f in *; do n=$((n+1)); done; echo "files: $n""#, "files: 4  =/=  files: 5");
    check_command("pwsh", "((Get-Date) - (gps a).StartTime).TotalSeconds", "41.5  ==  45.25");
    check_command("pwsh", r#""size $((gi a).Length)""#, "size 4  =/=  size 5");
}

#[test]
fn an_echo_counts_only_for_the_branch_it_shows() {
    let look = |command, result| probe("bash", command).mask(result).fingerprint;
    let first = look("test -f a && echo yes || echo 'no (1)'", "no (1)");
    assert_eq!(first, look("test -f a && echo yes || echo 'no (2)'", "no (2)"));
    assert_ne!(first, look("test -f a && echo yes || echo 'no (2)'", "yes"));
    check_command("bash", "if ls a; then exit; fi; echo waiting", "waiting  =/=  ⏎");
    check_command("bash", "test -f a && s=yes || s=no; echo $s", "yes  =/=  no");
}

#[test]
fn pauses() {
    let table = [
        ("HTTP/2 503\r\nRetry-After: 30\r\n", Some(Some(30_000))),
        (r#"{"retry_after":1.5}"#, Some(Some(1_500))),
        (r#"{"retryAfterMs": 250}"#, Some(Some(250))),
        ("Please try again in 1m30s.", Some(Some(90_000))),
        ("retry in 2 minutes", Some(Some(120_000))),
        ("Retry-After: Mon, 09 Mar 2026 14:07:03 GMT", Some(None)),
        ("date: Mon, 09 Mar 2026 14:05:03 GMT\r\nRetry-After: Mon, 09 Mar 2026 14:07:03 GMT", Some(Some(120_000))),
        ("HTTP/1.1 429", Some(None)),
        (r#"{"statusCode":429}"#, Some(None)),
        ("API rate limit exceeded", Some(None)),
        ("429 pts/0 node", None),
        ("429", None),
        ("status: 4290", None),
        ("x-ratelimit-remaining: 4999", None),
        ("add a rate limit to the API", None),
    ];
    assert_all(table, |(result, expected)| back_off(result) == expected.map(|ms| BackOff { ms }));
}

#[test]
fn pauses_far_into_a_result() {
    let filler = "x-trace: yesterday\r\n".repeat(5000);
    let table = [
        ("HTTP/2 429\r\n@Retry-After: 30\r\n@", Some(Some(30_000))),
        ("@< RETRY-AFTER: 7\r\n@", Some(Some(7000))),
        ("@retry-after: Mon, 09 Mar 2026 14:07:03 GMT\r\n@", Some(None)),
        (r#"{"a":"@","retry_after":2,"b":"@"}"#, Some(Some(2000))),
        ("@Error: rate limit exceeded, try again in 9s", Some(Some(9000))),
        ("HTTP/2 429\r\n@", Some(None)),
        ("@    response.set('Retry-After', 30);\n@", None),
        ("@retry_after = 30", None),
        ("@```\nRetry-After: 30\n```\n@", None),
        ("@Retry-After: how long to wait\n@", None),
        ("@When rate limited, try again in 30 seconds.", None),
    ];
    assert_all(table, |(result, expected)| {
        back_off(&result.replace('@', &filler)) == expected.map(|ms| BackOff { ms })
    });
}
