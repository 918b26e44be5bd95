//! The ladder for a part of a page: a row, dialog, form, table or section.

use super::ladder::{Ladder, is_same, roles};
use crate::{
    js::{self, Locator},
    steps::Kind,
};

pub(super) fn rungs(ladder: &Ladder, kind: Kind, name: Option<&str>) -> Vec<Option<Locator>> {
    let (scope, page, js) = (ladder.scope, Locator::page(), ladder.js);
    let all_roles = roles(kind).concat();
    // An empty list has no height, so it would not count as visible.
    let shown = |locator: Locator| if kind == Kind::List { locator } else { locator.visible() };
    let by_tag = tags(kind).map(|tags| shown(scope.css(tags)));
    let by_role = all_roles.iter().filter(|_| !matches!(kind, Kind::Form | Kind::Section));
    let Some(name) = name else {
        let each = by_role.map(|role| match *role {
            "row" => body_rows(scope),
            role => scope.role(role),
        });
        return each.chain(by_tag).map(Some).collect();
    };
    let (wanted, named) = (js.0.reveal(name), js.named(name));
    let has_words = page.text(&js.words(name));

    if kind.is_row() || kind == Kind::Alert {
        let present = by_role.filter(|role| ladder.view.nodes().any(|node| node.role == **role));
        let sorts: Vec<_> = present.map(|role| scope.role(role)).chain(by_tag).collect();
        let joined = ladder.shows(name).then(|| ("hasText", js.text(name)));
        let filters = [
            Some(("has", page.exactly("getByText", &js.text(name)).to_string())),
            Some(("has", has_words.to_string())),
            joined,
        ];
        let filtered = |(option, value): (&'static str, String)| {
            sorts.iter().map(move |sort| Some(sort.filter(option, &value)))
        };
        return filters.into_iter().flatten().flat_map(filtered).collect();
    }

    let sorts: Vec<_> = by_role.map(|role| scope.role(role)).take(1).chain(by_tag).collect();
    let heading = |scope: &Locator| scope.role_with("heading", format!("name: {named}"));
    let mut rungs = vec![ladder.by_name(&all_roles, |name| is_same(name, &wanted))];
    rungs.extend(sorts.iter().map(|sort| Some(sort.filter("has", heading(&page)))));
    if matches!(kind, Kind::Section | Kind::Menu) {
        let summary = page.css("summary").filter("hasText", &named);
        rungs.push(Some(scope.css("details").visible().filter("has", summary)));
    }
    rungs.push(match kind {
        Kind::Table => Some(heading(scope).css("xpath=following::table[1]")),
        Kind::List => Some(heading(scope).css("xpath=following::*[self::ul or self::ol][1]")),
        Kind::Form => Some(heading(scope).css("xpath=following::form[1]")),
        Kind::Section => Some(heading(scope).css("..")),
        _ => None,
    });
    // What the page's authors call it, as in <ul id="todo-list">.
    let id = js::identifier(name, "-");
    let own = tags(kind).unwrap_or_default();
    let own = if own.contains(',') { format!(":is({own})") } else { own.to_owned() };
    rungs.push(Some(shown(scope.css(&format!("{own}:is([id*={id} i], [class*={id} i])")))));
    rungs.push(Some(shown(scope.call("getByTestId", js.text(name)))));
    rungs.extend(sorts.iter().map(|sort| Some(sort.filter("has", &has_words))));
    rungs
}

/// Without the row of column headings.
pub(super) fn body_rows(scope: &Locator) -> Locator {
    scope.role("row").filter("hasNot", Locator::page().role("columnheader"))
}

/// For pages that give such a part no role. A form has one only if it has a name.
fn tags(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Row | Kind::Item => ".row, .item, .card",
        Kind::Alert => ".alert, .toast, .notification",
        Kind::Dialog => ".modal, .dialog",
        Kind::Form => "form",
        Kind::Table => "table",
        Kind::List => "ul, ol",
        Kind::Menu | Kind::Navigation => "nav, .menu",
        Kind::Section => "section, fieldset, article, aside, nav",
        Kind::Header => "header, #header",
        Kind::Footer => "footer, #footer",
        Kind::Main => "#main, #content",
        Kind::Sidebar => "aside, #sidebar, .sidebar",
        _ => return None,
    })
}
