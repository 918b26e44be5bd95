//! Turns a check into a web-first assertion.

use super::{
    Actor, Done, Scope,
    fields::is_on,
    find::Sighting,
    ladder::{Ladder, roles},
    parts::body_rows,
};
use crate::{
    StepError,
    js::{self, Locator},
    steps::{Check, Kind, Match, State, Target},
    text::has_words,
};

impl Actor {
    pub(super) async fn expect(&mut self, scope: &Scope, check: &Check, holds: bool) -> Done {
        let not = if holds { "" } else { ".not" };
        let js = self.js();
        let (subject, matcher) = match check {
            Check::Visible(target) if holds => {
                let shown = match target.position {
                    Some(_) => self.find(scope, target).await.map(|found| found.locator),
                    None => self.find_all(scope, target).await.map(|(_, all, _)| all.first()),
                };
                (shown.map_err(as_failure)?.to_string(), "toBeVisible()".to_owned())
            }
            Check::Visible(target) => return self.expect_absent(scope, target).await,
            Check::Count(target, count) => {
                let all = self.countable(scope, target, holds && *count > 0).await?;
                self.expect_scope(scope).await?;
                (all.to_string(), format!("toHaveCount({count})"))
            }
            Check::Row(cells) => return self.expect_row(scope, cells, holds).await,
            Check::Value(target, how, value) => self.value(scope, target, *how, value).await?,
            Check::State(target, state) => {
                let matcher = match state {
                    State::Checked => "toBeChecked()",
                    State::Enabled => "toBeEnabled()",
                    State::Focused => "toBeFocused()",
                };
                (self.find(scope, target).await?.locator.to_string(), matcher.to_owned())
            }
            Check::Title(how, text) => {
                ("page".into(), format!("toHaveTitle({})", self.pattern(*how, text)))
            }
            Check::Url(how, text) => {
                let subject = page_whose_url(holds, *how, text);
                let (whole, text) = (js.text(&self.origins.relative(text)), js.text(text));
                let test = match how {
                    Match::Is => self.whole_url(whole),
                    Match::Contains => format!("(url) => url.href.includes({text})"),
                    Match::EndsWith => format!("(url) => url.href.endsWith({text})"),
                    Match::StartsWith => {
                        format!("(url) => url.href.startsWith(new URL({whole}, url).href)")
                    }
                };
                (subject, format!("toHaveURL({test})"))
            }
            Check::Path(path) => {
                let subject = page_whose_url(holds, Match::Is, path);
                let path = self.origins.relative(path);
                let test = if path.starts_with('/') && !path.contains(['?', '#']) {
                    let path = js.text(path.trim_end_matches('/'));
                    format!("(url) => decodeURI(url.pathname).replace(/\\/$/, \"\") === {path}")
                } else {
                    self.whole_url(js.text(&path))
                };
                (subject, format!("toHaveURL({test})"))
            }
            Check::Page(name) => return self.expect_page(name, holds).await,
        };
        self.run(format!("expect({subject}){not}.{matcher}")).await
    }

    /// Playwright takes an empty URL for no expectation at all.
    fn whole_url(&self, expression: String) -> String {
        if expression == "\"\"" { self.js().text(self.origins.base.path()) } else { expression }
    }

    fn pattern(&self, how: Match, text: &str) -> String {
        let words = self.js().words(text);
        match how {
            Match::Is => self.js().text(text),
            Match::Contains => words,
            Match::StartsWith => format!("new RegExp(\"^\" + {words}.source, \"i\")"),
            Match::EndsWith => format!("new RegExp({words}.source + \"$\", \"i\")"),
        }
    }

    async fn value(
        &mut self,
        scope: &Scope,
        field: &Target,
        how: Match,
        value: &str,
    ) -> Done<(String, String)> {
        let found = self.find(scope, field).await?;
        let (mut subject, expected) = (found.locator, self.pattern(how, value));
        let matcher = match (&*found.element.tag, found.element.sort()) {
            (_, "checkbox" | "radio" | "switch") => {
                format!("toBeChecked({{ checked: {} }})", is_on(value)?)
            }
            (_, "radiogroup" | "group" | "fieldset") => {
                subject = subject.role_with("radio", format!("name: {}", self.js().named(value)));
                "toBeChecked()".into()
            }
            ("select", _) if !value.is_empty() => {
                subject = subject.css("option:checked");
                format!("toHaveText({expected})")
            }
            ("input" | "textarea" | "select", _) => format!("toHaveValue({expected})"),
            _ => format!("toHaveText({expected})"),
        };
        Ok((subject.to_string(), matcher))
    }

    /// That a part lacks something would also hold if the part were gone.
    async fn expect_scope(&mut self, scope: &Scope) -> Done {
        if scope.locator.is_page() {
            return Ok(());
        }
        self.run(format!("expect({}).toBeAttached()", scope.locator)).await
    }

    async fn expect_absent(&mut self, scope: &Scope, target: &Target) -> Done {
        if target.position.is_some() {
            return Err(StepError::Unresolved(format!(
                "Say how many there are, and not that there is no {target}."
            )));
        }
        let patience = self.patience();
        let view = loop {
            match self.sight(scope, target).await? {
                Sighting { view, best: None } => break view,
                _ if patience.remains().await => {}
                Sighting { best: Some((_, matches)), .. } => {
                    let shown =
                        matches.elements.first().map(|element| element.describe(&self.secrets));
                    let (part, shown) = (scope.name(), shown.unwrap_or_default());
                    return Err(StepError::Failed(format!(
                        "The {target} is still in {part}: {shown}."
                    )));
                }
            }
        };
        // The widest that holds now is the least likely to miss its return.
        let ladder = Ladder { js: self.js(), scope: &scope.locator, view: &view };
        let mut locators = ladder.if_present(target);
        while locators.len() > 1 && self.probe(locators[..1].to_vec()).await?.is_some() {
            locators.remove(0);
        }
        let locator = locators.first().ok_or_else(|| unnamed(target))?;
        self.expect_scope(scope).await?;
        self.run(format!("expect({locator}).toHaveCount(0)")).await
    }

    async fn countable(&mut self, scope: &Scope, target: &Target, some: bool) -> Done<Locator> {
        if some {
            return self.find_all(scope, target).await.map(|(_, all, _)| all).map_err(as_failure);
        }
        if target.name.is_some() {
            let view = self.look(&scope.locator).await?;
            let ladder = Ladder { js: self.js(), scope: &scope.locator, view: &view };
            return ladder.if_present(target).pop().ok_or_else(|| unnamed(target));
        }
        // Within a list or table, its own sort of row is meant, by whichever word.
        let kind = match scope.target.as_ref().map(|part| part.kind) {
            Some(Kind::List) if target.kind.is_row() => Kind::Item,
            Some(Kind::Table) if target.kind.is_row() => Kind::Row,
            _ => target.kind,
        };
        let all = roles(kind).first().copied().unwrap_or_default().iter().map(|role| match *role {
            "row" => body_rows(&scope.locator),
            role => scope.locator.role(role),
        });
        Locator::any(all).ok_or_else(|| unnamed(target))
    }

    async fn expect_row(&mut self, scope: &Scope, cells: &[String], holds: bool) -> Done {
        // A row of column headings in the step is on the page, and so it cannot be absent.
        let mut row = if holds { scope.locator.role("row") } else { body_rows(&scope.locator) };
        for cell in cells {
            row = row.filter("has", Locator::page().exactly("getByText", &self.js().text(cell)));
        }
        if !holds {
            self.expect_scope(scope).await?;
            return self.run(format!("expect({row}).toHaveCount(0)")).await;
        }
        match self.run(format!("expect({}).toBeVisible()", row.first())).await {
            Err(StepError::Failed(_)) => {
                let view = self.look(&scope.locator).await?;
                let offer = self.offer(&view, &Target::new(Kind::Row, Some(&cells.join(" "))));
                Err(StepError::Failed(format!(
                    "No row in {} has the cells {cells:?}. {offer}",
                    scope.name()
                )))
            }
            result => result,
        }
    }

    async fn expect_page(&mut self, name: &str, holds: bool) -> Done {
        let (words, wanted) = (self.js().words(name), self.secrets.reveal(name));
        let heading = Locator::page().role_with("heading", format!("name: {words}"));
        if !holds {
            self.run(format!("expect(page).not.toHaveTitle({words})")).await?;
            return self.run(format!("expect({heading}).toHaveCount(0)")).await;
        }
        let patience = self.patience();
        loop {
            let view = self.look(&Locator::page()).await?;
            if has_words(&view.title, &wanted) {
                return self.run(format!("expect(page).toHaveTitle({words})")).await;
            }
            if view.nodes().any(|node| node.role == "heading" && has_words(&node.name, &wanted)) {
                return self.run(format!("expect({}).toBeVisible()", heading.first())).await;
            }
            if !patience.remains().await {
                let offer = self.offer(&view, &Target::new(Kind::Heading, Some(name)));
                let title = self.secrets.hide(&view.title);
                let message =
                    format!("Neither a heading nor the title, {title:?}, says {name:?}. {offer}");
                return Err(StepError::Failed(message));
            }
        }
    }
}

/// With a message, since Playwright cannot say what a predicate expects.
fn page_whose_url(holds: bool, how: Match, text: &str) -> String {
    let verb = match how {
        Match::Is => "be",
        Match::Contains => "contain",
        Match::StartsWith => "start with",
        Match::EndsWith => "end with",
    };
    let (not, text) = (if holds { "" } else { "not " }, if text.is_empty() { "/" } else { text });
    format!("page, {}", js::string(&format!("the URL should {not}{verb} {text}")))
}

/// That a thing is not there is the check's answer, and no fault in its wording.
fn as_failure(error: StepError) -> StepError {
    match error {
        StepError::Unresolved(message) => StepError::Failed(message),
        other => other,
    }
}

fn unnamed(target: &Target) -> StepError {
    StepError::Unresolved(format!("Say which {target} is meant, with its name in quotes."))
}
