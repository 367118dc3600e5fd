use std::fmt::Write;

use serde_json::{Value, json};

use super::allowed::Allowed;
use super::settings::{SETTINGS, Setting};
use super::*;
use crate::locale::Locale;

fn read(block: &Value) -> (Config, Vec<Problem>) {
    Layers { block: block.clone(), ..Layers::default() }.in_effect()
}

fn problems(block: Value) -> Vec<String> {
    read(&block).1.iter().map(|problem| problem.say(Locale::En)).collect()
}

#[test]
fn blocks_of_both_earlier_plugins_load_unchanged() {
    let budgets = json!({
        "perCallMaxMs": 1, "youngMs": 2, "totalBudgetMs": 3, "defaultWaitMs": 4, "slowProgramMs": 5,
        "programDeadlineMs": 6, "probeLimit": 7, "probeWindowMs": 8, "noopLimit": 9,
    });
    let gate = json!({
        "firstWaitMs": 1, "nudge": false, "pollMs": 5, "releaseOn": ["user", "agent-message"],
        "companionReminder": true, "maxCompanionPerTurn": 0, "policySection": false, "debug": true,
        "onProbeError": "closed", "policyText": "a", "nudgeText": "b {n}", "companionText": "c",
    });
    for block in [budgets, gate] {
        let (config, problems) = read(&block);
        assert_eq!(problems, []);
        let in_effect = serde_json::to_value(config).unwrap();
        for (key, value) in block.as_object().unwrap() {
            assert_eq!(&in_effect[key], value, "{key}");
        }
    }
}

#[test]
fn retired_keys_and_blanks_are_silent() {
    let block = json!({
        "waitFactor": 2, "maxWaitMs": 1, "maxNudgesPerTurn": 1, "giveUpAfterMs": 1, "giveUpText": "x",
        "youngMs": null, "nudgeText": "  ",
    });
    assert_eq!((json!(read(&block).0), problems(block)), (json!(Config::default()), vec![]));
}

#[test]
fn a_problem_is_named_and_the_rest_stand() {
    let block = json!({"probeLimt": 9, "youngMs": "2m", "noopLimit": 5, "exemptCommands": ["("]});
    assert_eq!(json!(read(&block).0), json!(Config { noop_limit: 5, ..Config::default() }));
    assert_eq!(
        problems(block),
        [
            r#"config key exemptCommands must be a list of regular expressions, not ["("]; using its default"#,
            r#"unknown config key "probeLimt" is ignored; the nearest known key is probeLimit (a whole number, 1 or more)"#,
            r#"config key youngMs must be a number of milliseconds, 0 or more, not "2m"; using its default"#,
        ]
    );
    assert_eq!(problems(json!([1])), ["config must be a block of keys, not [1]; using the defaults"]);
}

#[test]
fn only_a_bad_cap_fails_the_load() {
    let values = [json!(2.5), json!(-1), json!("Infinity"), json!(1e300), json!(null), json!({}), json!([3])];
    for setting in SETTINGS {
        for value in &values {
            let fails = read(&json!({setting.key: value})).1.iter().any(Problem::fails_the_load);
            assert_eq!(fails, setting.key == "maxConsecutiveWakes", "{} = {value}", setting.key);
        }
    }
    assert_eq!(read(&json!({"maxConsecutiveWakes": 2.0})).0.max_consecutive_wakes, Some(2));
}

#[test]
fn the_settings_page_is_current() {
    let defaults = serde_json::to_value(Config::default()).unwrap();
    let mut tables = String::new();
    for (place, group) in SETTINGS.chunk_by(|a, b| a.section == b.section).enumerate() {
        let level = ["##", "## Other settings\n\n###", "###"][place.min(2)];
        let heading = group[0].section;
        write!(tables, "\n{level} {heading}\n\n| Key | Default | Meaning |\n|---|---|---|\n").unwrap();
        for Setting { key, allowed, doc, .. } in group {
            let default = match &defaults[key] {
                Value::Null => "none".to_owned(),
                Value::String(word) => format!("`{word}`"),
                other => format!("`{other}`"),
            };
            if let Allowed::Words(words) = allowed {
                assert!(words.iter().all(|word| doc.contains(&format!("`{word}`"))), "{key} must explain each value");
            }
            writeln!(tables, "| `{key}` | {default} |{doc} |").unwrap();
        }
    }
    crate::generated::assert_page_part("settings.md", "src/config/settings.rs", &tables);
}

fn layers(block: Value, earlier_card: Value, card: Value) -> Layers {
    let [earlier_card, card] = [earlier_card, card].map(|layer| serde_json::from_value(layer).unwrap());
    Layers { block, earlier_card, card }
}

fn edited(layers: &Layers, edits: Value) -> Result<Value, String> {
    let saved = card::edited(layers, &serde_json::from_value(edits).unwrap(), Locale::En);
    saved.map(Value::from).map_err(|refusal| refusal.text)
}

#[test]
fn each_layer_replaces_those_before_it_and_only_for_the_cards_settings() {
    let layers = layers(
        json!({"mode": "off", "longWaits": "shorten", "checkInMs": 1, "youngMs": 1}),
        json!({"mode": "observe", "longWaits": "hold", "checkInMs": 2, "alertCommand": ["true"]}),
        json!({"mode": "on", "checkInMs": null, "decisionLog": "log"}),
    );
    let (config, problems) = layers.in_effect();
    let changed: Vec<_> = config.changed().map(|(key, value, _)| (key, value)).collect();
    assert_eq!((json!(changed), problems), (json!([["longWaits", "hold"], ["checkInMs", 1], ["youngMs", 1]]), vec![]));
    let sources = ["mode", "longWaits", "checkInMs"].map(|key| layers.source(key));
    assert_eq!(sources, [Source::Card, Source::EarlierCard, Source::Block]);
}

#[test]
fn the_card_offers_each_word_of_a_setting_and_saves_what_it_shows() {
    let layers = layers(json!({"checkInMs": 1500, "exemptCommands": ["^a", "b$"]}), json!({}), json!({}));
    for (field, texts) in card::draw(&layers, Locale::En).fields.iter().zip(card_fields::FIELDS) {
        if let Allowed::Words(words) = Setting::named(field.key).unwrap().allowed {
            assert_eq!(Vec::from_iter(texts.choices.iter().map(|(word, _)| *word)), words);
        }
        let in_effect = &json!(layers.in_effect().0)[field.key];
        assert_eq!(edited(&layers, json!({field.key: field.text})), Ok(json!({field.key: in_effect})));
    }
}

#[test]
fn a_save_trims_patterns_and_a_reset_takes_back_only_what_the_card_saved() {
    let layers = layers(json!({"mode": "off"}), json!({"longWaits": "hold"}), json!({"mode": "observe"}));
    let edits = json!({"mode": null, "longWaits": null, "exemptCommands": " ^a \r\n\n\tb c\n"});
    assert_eq!(edited(&layers, edits), Ok(json!({"longWaits": null, "exemptCommands": ["^a", "b c"]})));
}

#[test]
fn one_bad_edit_refuses_the_whole_save() {
    for (mut edits, words) in [
        (json!({"alertCommand": "true"}), "alertCommand cannot be set from a browser"),
        (json!({"decisionLog": "log"}), "decisionLog cannot be set from a browser"),
        (json!({"mode": "pause"}), r#""pause" is not one of the choices"#),
        (json!({"checkIn": "yes"}), r#""yes" is not one of the choices"#),
        (json!({"checkInMs": "0"}), "seconds above zero"),
        (json!({"checkInMs": "inf"}), "seconds above zero"),
        (json!({"serviceCommands": "fine\n(open"}), r#""(open" is not a regular expression"#),
    ] {
        edits["longWaits"] = "hold".into();
        assert!(edited(&Layers::default(), edits.clone()).unwrap_err().contains(words), "{edits}");
    }
}
