//! Edits in plain text of fields that hold HTML.

use greenproof_formats::cases::html_to_text;
use proptest::{
    prelude::*,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::json;

use crate::support::*;

/// What a summary that is `stored` becomes when it is to read `wanted`, how that is shown, and
/// the warnings.
async fn edited(shop: &Shop, stored: &str, wanted: &str) -> (String, String, String) {
    shop.remote.state().site.cases.get_mut(&13).unwrap()[0].summary = stored.into();
    let changes = shop
        .data(PREVIEW_CASE, an_update(merged(shop.case("13").await, json!({ "summary": wanted }))))
        .await;
    let changes = &changes["proposedChanges"];
    let text = |text: &serde_json::Value, or: &str| text.as_str().unwrap_or(or).to_owned();
    let warnings = changes["warnings"].as_array().unwrap().iter().map(|it| text(it, "")).collect();
    (text(&changes["diff"][0]["after"], stored), text(&changes["after"]["summary"], ""), warnings)
}

#[tokio::test]
async fn an_edit_keeps_the_markup_that_it_does_not_touch() {
    let shop = Shop::new();
    let list = "<ul><li>One</li><li><b>Two</b></li><li>Three</li></ul>";
    for (stored, wanted, result) in [
        (
            r#"<p>See <a href="x?a>b">teh page</a></p>"#,
            "See the page",
            r#"<p>See <a href="x?a>b">the page</a></p>"#,
        ),
        (list, "One Three", "<ul><li>One</li><li>Three</li></ul>"),
        (
            list,
            "Zero One Two Three more",
            "<ul><li>Zero One</li><li><b>Two</b></li><li>Three more</li></ul>",
        ),
        (
            r#"<p><img src="a.png"> Old</p><p>Stay</p>"#,
            "Stay",
            r#"<p><img src="a.png"> </p><p>Stay</p>"#,
        ),
        (
            "<table><tr><td>a</td><td>b</td></tr></table>",
            "b",
            "<table><tr><td></td><td>b</td></tr></table>",
        ),
        ("<p>Say &quot;hi&quot; twice</p>", "Say \"hi\" once", "<p>Say &quot;hi&quot; once</p>"),
        ("one\ntwo", "one two\nthree", "one\ntwo\nthree"),
        ("", "Type <username>\nthen <script>", "Type &lt;username><br />then &lt;script>"),
        ("", "if a<b and c>d", "if a&lt;b and c>d"),
        ("", "Done 🎉 \u{1b}[31mred", "Done &#127881; red"),
        (list, "<p>All <i>new</i></p>", "<p>All <i>new</i></p>"),
        (list, "", ""),
        (
            "<!--[if mso]><p>x</p><![endif]-->Teh end",
            "The end",
            "<!--[if mso]><p>x</p><![endif]-->The end",
        ),
    ] {
        assert_eq!(edited(&shop, stored, wanted).await.0, result);
    }
}

#[test]
fn whatever_is_stored_an_edit_reads_as_it_was_asked() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let shop = Shop::new();
    let stored = prop::sample::select(
        &[
            "<p>",
            "</p>",
            "<b>",
            "</b>",
            "<br/>",
            "<li>",
            "</li>",
            " ",
            "\n",
            "a",
            "é",
            "1 < 2",
            "<!-- x -->",
        ][..],
    );
    let wanted = prop::sample::select(&["a", "é", "c", "1", "<", "2"][..]);
    let inputs = (prop::collection::vec(stored, 0..14), prop::collection::vec(wanted, 0..6));
    let config = Config { cases: 60, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let reads_right = |(stored, wanted): (Vec<&str>, Vec<&str>)| {
        let wanted = wanted.join(" ");
        prop_assert_eq!(runtime.block_on(edited(&shop, &stored.concat(), &wanted)).1, wanted);
        Ok(())
    };
    runner.run(&inputs, reads_right).unwrap();
}

/// Each row is what is stored, what is asked for, what is stored then, and words of the warning.
async fn check(rows: &[(&str, &str, &str, &str)]) {
    let shop = Shop::new();
    for &(stored, wanted, result, warning) in rows {
        let (html, _, warnings) = edited(&shop, stored, wanted).await;
        assert_eq!(html, result);
        let is_told = warnings.contains(warning) && warnings.is_empty() == warning.is_empty();
        assert!(is_told, "{wanted}: {warnings}");
    }
}

#[tokio::test]
async fn an_edit_glues_no_words_together_and_parts_none_that_it_leaves() {
    check(&[
        ("Press<b> the </b>key", "Press key", "Press key", ""),
        ("one<p>two</p>three", "one three", "one three", ""),
        ("It shows the form.", "It shows", "It shows", ""),
        ("<p>It shows <b>it</b></p><p>Go</p>", "It shows\nGo", "<p>It shows</p><p>Go</p>", ""),
        ("Note<b>: read</b>", "Note read", "Note <b>read</b>", ""),
        ("<b>Save</b>.", "Save it", "<b>Save</b> it", ""),
        ("(<b>Save</b>)", "( Quit )", "(<b>Quit</b>)", ""),
        ("<b>un</b>done", "un or done", "<b>un or</b> done", ""),
        ("Add H<sub>2</sub>O", "Boil H 2 O", "Boil H<sub>2</sub>O", ""),
        ("<b>P</b>asword", "P assword", "<b>P</b>assword", ""),
    ])
    .await;
}

#[tokio::test]
async fn a_word_between_two_items_goes_by_the_line_break_or_is_a_guess_that_is_told() {
    let list = |first, second| format!("<ul><li>{first}</li><li>{second}</li></ul>");
    let stored = &list("Fill it", "boil it");
    check(&[
        (stored, "Fill it\nthen boil it", &list("Fill it", "then boil it"), ""),
        (stored, "Fill it Up\nboil it", &list("Fill it Up", "boil it"), ""),
        (stored, "Fill it up\nthen boil it", &list("Fill it up", "then boil it"), ""),
        (stored, "Fill that pot\nheat it", &list("Fill that pot", "heat it"), ""),
        (stored, "Fill it Then boil it", &list("Fill it", "Then boil it"), "`Then`"),
        (stored, "Fill it up boil it", &list("Fill it up", "boil it"), "guessed"),
        (stored, "Fill it up. then boil it", &list("Fill it up.", "then boil it"), "guessed"),
        (stored, "Fill that pot heat it", &list("Fill that", "pot heat it"), "guessed"),
        (stored, "Fill it heat it", &list("Fill it", "heat it"), ""),
        ("<pre>a\nb</pre>", "a\nc b", "<pre>a\nc b</pre>", ""),
        ("<td>a</td><td>b</td>", "a\nc b", "<td>a</td><td>c b</td>", ""),
    ])
    .await;
}

#[tokio::test]
async fn a_word_like_a_tag_keeps_the_markup_and_a_loss_of_markup_is_told() {
    let stored = "<p>Type <i>it</i></p>";
    check(&[
        (stored, "Type it <name>", "<p>Type <i>it &lt;name></i></p>", ""),
        (stored, "<address> it", "<p>&lt;address> <i>it</i></p>", "`<address>` is stored as text"),
        (stored, "Type <br> it", "<p>Type &lt;br> <i>it</i></p>", "as text"),
        ("<p>&lt;b&gt;x&lt;/b&gt; a</p>", "<b>x</b> c", "<p>&lt;b&gt;x&lt;/b&gt; c</p>", "as text"),
        ("", "<code>", "&lt;code>", "as text"),
        (stored, "Type <b>it</b>", "Type <b>it</b>", "loses markup: <i>, <p>"),
        (stored, "<p>Say <i>it</i></p>", "<p>Say <i>it</i></p>", ""),
        ("a <br> b", "a <br> c", "a <br> c", ""),
        ("", "a<br>b", "a<br>b", ""),
        (r#"See <img src="a.png">"#, "", "", "loses markup: <img>"),
    ])
    .await;
}

#[test]
fn a_browser_shows_the_words_that_were_asked_for() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let shop = Shop::new();
    // Every stored word has a space or a block beside it, in or outside of its tags.
    let stored = prop::sample::select(
        &["<p>a</p>", "<b> c </b>", "<i>d </i>", "e ", "<u><b>f</b> </u>", "g<br>", "h<b> i </b>"]
            [..],
    );
    let word = prop::sample::select(
        &["a", "c", "d", "e", "f", "g", "h", "i", "New", "<name>", "<code>", "<p>", "<", "R&D"][..],
    );
    let words = prop::collection::vec((word, prop::sample::select(&[" ", " ", "\n"][..])), 1..8);
    let config = Config { cases: 200, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let reads_right = |(stored, words): (Vec<&str>, Vec<(&str, &str)>)| {
        let wanted: String = words.iter().flat_map(|&(word, gap)| [word, gap]).collect();
        let stored = format!("<hr>{}", stored.concat());
        let html = runtime.block_on(edited(&shop, &stored, &wanted)).0;
        let text = html_to_text(&html);
        prop_assert!(text.split_whitespace().eq(wanted.split_whitespace()), "{html}");
        prop_assert!(html.starts_with("<hr>"), "{html}");
        Ok(())
    };
    runner.run(&(prop::collection::vec(stored, 0..8), words), reads_right).unwrap();
}
