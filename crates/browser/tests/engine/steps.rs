use greenproof_browser::steps::{self, Action, Check, Error, Instruction};
use greenproof_formats::gherkin;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

fn brief(instructions: &[Instruction]) -> String {
    let one = |Instruction { within, action }: &Instruction| {
        let action = match action {
            Action::Point(gesture, target) => format!("{gesture:?} {target}"),
            Action::Fill(target, value) => format!("Fill {target} {value:?}"),
            Action::Select(option, Some(target)) => format!("Select {target} {option:?}"),
            Action::Tick(target, on) => format!("Tick {target} {on}"),
            Action::Press(key, _) => format!("Press {key}"),
            Action::Upload(file, target) => format!("Upload {target} {file:?}"),
            Action::Expect(check, holds) => {
                let check = match check {
                    Check::Visible(target) => format!("See {target}"),
                    Check::Count(target, count) => format!("Count {target} {count}"),
                    Check::Value(target, how, value) => format!("Value {target} {how:?} {value:?}"),
                    Check::State(target, state) => format!("{state:?} {target}"),
                    other => format!("{other:?}"),
                };
                format!("{}{check}", if *holds { "" } else { "Not " })
            }
            other => format!("{other:?}"),
        };
        within.iter().map(|part| format!("{part} > ")).collect::<String>() + &action
    };
    instructions.iter().map(one).collect::<Vec<_>>().join("; ")
}

#[test]
fn wordings_mean_what_they_say() {
    let mut wrong = Vec::new();
    for group in include_str!("wordings.txt").split("\n\n") {
        let (meaning, sentences) = group.split_once('\n').unwrap();
        for sentence in sentences.lines().map(str::trim) {
            let read = match steps::parse(sentence) {
                Ok(instructions) => brief(&instructions),
                Err(Error::Unknown(_)) => "Unknown".into(),
                Err(Error::Invalid(_)) => "Invalid".into(),
            };
            if read != meaning {
                wrong.push(format!("{sentence}\n    is {read}\n    and not {meaning}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn read(steps: &str) -> Vec<Result<String, Error>> {
    let feature = gherkin::parse(&format!("Feature: F\nScenario: S\n{steps}")).unwrap();
    feature.scenarios[0].steps.iter().map(|step| Ok(brief(&steps::parse_step(step)?))).collect()
}

#[test]
fn every_example_in_the_manual_is_understood() {
    let manual = include_str!("../../../../docs/steps.md");
    let blocks = manual.split("```gherkin\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let readings: Vec<_> = blocks.flat_map(read).collect();
    assert!(readings.len() > 40);
    assert_eq!(readings.into_iter().filter_map(Result::err).collect::<Vec<_>>(), []);
}

#[test]
fn tables_and_doc_strings_are_read() {
    let filled = r#"Fill field "A" "1"; Fill field "B" ""; Fill field "C" "3""#;
    for (step, meaning) in [
        ("When I fill in:\n|A|1|\n|B||\n|C|3|", filled),
        ("When I fill in the form with\n|Field|VALUE|\n|A|1|\n|||\n|B||\n|C|3|", filled),
        ("When I enter the following details:\n|A|B|C|\n|1||3|", filled),
        ("When I fill out the \"Pay\" form:\n|A|1|", r#"form "Pay" > Fill field "A" "1""#),
        ("Then I should not see the following:\n|A|\n|B|", r#"Not See text "A"; Not See text "B""#),
        ("Then the table should contain:\n|A|1|", r#"table > Row(["A", "1"])"#),
        ("Then the form should show:\n|A|1|", r#"Value field "A" Is "1""#),
        (
            "When I fill in \"A\" with:\n\"\"\"\nx \"y\"\nz\n\"\"\"",
            r#"Fill element "A" "x \"y\"\nz""#,
        ),
        ("Then I am on \"/a\"", r#"Path("/a")"#),
    ] {
        assert_eq!(read(step), [Ok(meaning.to_owned())], "{step}");
    }
    assert!(matches!(
        read("When I fill in:\n|A|B|C|\n|1|2|3|\n|4|5|6|")[0],
        Err(Error::Invalid(_))
    ));
    assert!(matches!(read("When I click \"A\"\n|1|")[0], Err(Error::Unknown(_))));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_sentence_is_read_or_refused(
        words in prop::collection::vec(r#"I|click|see|not|and|,|in|to|next|the|first|row|secret|"a"|"0"|'|“|\{\{|\PC{0,3}"#, 0..14),
    ) {
        prop_assert_ne!(steps::parse(&words.join(" ")), Ok(Vec::new()));
    }

    #[test]
    fn quoted_text_stays_as_it_is(text in r#"[^"\\]{0,30}"#) {
        let read = steps::parse(&format!("I fill in \"A\" with \"{text}\"")).unwrap();
        prop_assert_eq!(brief(&read), format!("Fill element \"A\" {text:?}"));
    }
}
