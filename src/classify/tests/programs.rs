//! What a program's source shows.

use super::{assert_all, rows};
use crate::classify::program::no_op;
use crate::dialect::program_traits as traits;

#[track_caller]
fn check(expected: Option<u64>, table: &str) {
    assert_all(rows(table), |code| no_op(code) == expected);
}

#[test]
fn constants_are_no_ops() {
    assert_eq!(no_op(""), Some(0));
    check(
        Some(0),
        r#"
        // nothing to do
        /* a */ return;
        return null
        console.log("for a.b", -1); return { done: true, left: [] };
        const n = 3; console.log(`check ${n}`, "check " + n); return { n };
        return JSON.stringify({ status: "waiting" });
        await Promise.resolve(); void 0;
        inspect("waiting"); inspect({ done: false });
        console.log(`at ${new Date().toISOString()}`); return Date.now();
    "#,
    );
}

#[test]
fn sleeps_are_no_ops() {
    check(
        Some(5000),
        r#"
        await new Promise(r => setTimeout(r, 5000));
        await new Promise<void>((resolve) => { setTimeout(() => resolve(), 5 * 1000); }); return "ok";
        await new Promise(function (done) { setTimeout(done, 5_000) })
        const sleep = (ms: number) => new Promise((r) => setTimeout(r, ms)); await sleep(2000); await sleep(3000);
        function nap(s) { return new Promise(r => setTimeout(r, s * 1000)); } await nap(5);
        const ms = 5 * 1000; await new Promise(r => setTimeout(r, ms));
    "#,
    );
}

#[test]
fn computations_are_not() {
    check(
        None,
        r#"
        return 1 + 2
        const n = 6 * 7; return n;
        return `${2 ** 8}`
        return "abc".length
        return Date.now() - 86_400_000
        return new Date(0).toISOString()
        return [1, 2][0]
        return unknown
        const base = "/api"; console.log("set");
        function nap(s) { return new Promise(r => setTimeout(r, s)); }
        const f = (n) => n * 2; return f(2);
        const f = (n) => n + 2; return f(2);
        await tools.job_list({})
        setTimeout(() => fetch("a"), 1)
        throw "a"
        return "a
    "#,
    );
}

#[test]
fn escapes_make_a_program_opaque() {
    let table = [
        ("await import('node:fs')", true),
        ("require('fs')", true),
        ("return process.pid", true),
        ("await tools[name]({})", true),
        ("const { write } = tools", true),
        ("return (", true),
        ("await tools['job_list']({})", false),
        ("return 'process' + r.process // fetch", false),
    ];
    assert_all(table, |(code, opaque)| traits(code).opaque == *opaque);
}

#[test]
fn searches_ignore_names_and_labels() {
    let table = [
        ("log('x', a.includes('k'))", "/* again */ log('y', b.includes(\"k\"))", true),
        ("a.includes('k')", "a.includes('j')", false),
        ("const k = 'k'; a.includes(k)", "const k = 'j'; a.includes(k)", false),
        ("a.slice(0, 9)", "a.slice(9, 18)", false),
        ("a.slice(-9)", "a.trim().slice(-18)", true),
        ("JSON.parse(r.stdout.text).name", "JSON.parse(r.stdout.text).version", false),
        ("/k/.test(a)", "/j/.test(a)", false),
        ("a.filter(x => x.n > 1)", "b.filter(y => y.n > 1)", true),
        ("a.filter(x => x.n > 1)", "a.filter(x => x.n > 2)", false),
    ];
    assert_all(table, |(left, right, same)| (traits(left).searches == traits(right).searches) == *same);
}

#[test]
fn actions_are_the_calls_that_may_change_something() {
    let table = [
        ("await tools.job_output({ job_id: id })", 0),
        ("await tools.bash({ command: 'tail a', description: 'b' })", 0),
        ("const command = `sleep 1`; await tools.bash({ command })", 0),
        ("if (done) await tools.bash({ command: 'make' })", 1),
        ("await tools.bash({ command: `tail ${a}` })", 1),
        ("await tools.write({ file_path: 'a' }); await tools.write({ file_path: 'b' })", 2),
    ];
    assert_all(table, |(code, count)| traits(code).actions.len() == *count);
}
