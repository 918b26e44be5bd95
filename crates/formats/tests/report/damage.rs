//! Reports that were cut or garbled.

use greenproof_formats::report::read;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::any_format::SAMPLES;

#[test]
fn no_cut_that_loses_anything_reads_as_a_whole_report() {
    for sample in SAMPLES {
        let whole = read(sample.as_bytes()).unwrap();
        for end in 0..sample.len() {
            if let Ok(cut) = read(&sample.as_bytes()[..end]) {
                assert!(!cut.problems.is_empty() || cut == whole, "cut at {end} of {sample}");
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_is_read_from_spliced_reports_is_fit_to_store(
        sample in select(&SAMPLES[..]),
        edits in vec((any::<[Index; 2]>(), select(&SAMPLES[..]), 0..60usize, vec(any::<u8>(), 0..3)), 1..4),
    ) {
        let mut bytes = sample.as_bytes().to_vec();
        for ([to, from], donor, length, junk) in edits {
            let piece = donor.bytes().skip(from.index(donor.len())).take(length);
            let at = to.index(bytes.len());
            bytes.splice(at..=at, piece.chain(junk).chain([b'\n']));
        }
        for result in read(&bytes).map(|report| report.results).unwrap_or_default() {
            let test = result.test;
            prop_assert!(![test.file, test.class, test.name].concat().contains(char::is_control));
            let message = result.message.unwrap_or_default().replace(['\n', '\t'], "");
            prop_assert!(!message.contains(char::is_control));
        }
    }

    #[test]
    fn a_cut_run_of_any_tests_is_refused_or_has_problems(
        tests in vec(("[a-z]{1,6}", any::<bool>()), 1..6),
        end: Index,
    ) {
        let count = tests.len();
        let each = |line: fn(&str, bool) -> String| -> String {
            tests.iter().map(|(name, skip)| line(name, *skip)).collect()
        };
        let points = each(|name, skip| format!("ok - {name}{}\n", if skip { " # SKIP" } else { "" }));
        let cases = each(|name, _| format!("<testcase name='{name}'/>\n"));
        let lines = each(|name, _| format!("test {name} ... ok\n"));
        let totals = format!("test result: ok. {count} passed; 0 failed; 0 ignored; 0 measured");
        for report in [
            format!("1..{count}\n{points}"),
            format!("{points}1..{count}"),
            format!("<testsuite>\n{cases}</testsuite>"),
            format!("running {count} tests\n{lines}{totals}"),
        ] {
            prop_assert!(read(report.as_bytes()).unwrap().problems.is_empty());
            // A cut takes more than the last newline.
            let cut = read(&report.as_bytes()[..end.index(report.trim_end().len())]);
            prop_assert!(cut.ok().is_none_or(|cut| !cut.problems.is_empty()));
        }
    }
}
