#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| dsh_wait_guard::fuzzing::config(&String::from_utf8_lossy(bytes)));
