//! The texts of tests, harness files and wordings, each stored once under its fingerprint.

use std::collections::{BTreeMap, BTreeSet};

use greenproof_core::text::{Fingerprint, Part, Shape, Text};

use crate::{
    Result, Space,
    sql::{Joined, Row, values},
};

impl Space {
    /// Stores those that are new. A text never changes once stored.
    pub async fn add_texts(&mut self, texts: &[Text]) -> Result<()> {
        let keys: Vec<_> = texts.iter().map(|text| text.fingerprint).collect();
        let sql = "SELECT fingerprint FROM texts WHERE workspace = $1 AND fingerprint IN (…)";
        let stored = self.all_in(sql, &[], &keys, |row| row.get("fingerprint")).await?;
        let mut known = BTreeSet::<Fingerprint>::from_iter(stored);

        let (mut rows, mut parts) = (Vec::new(), Vec::new());
        for Text { fingerprint, source, shape } in
            texts.iter().filter(|t| known.insert(t.fingerprint))
        {
            rows.push(values![
                fingerprint,
                source,
                Joined(shape.earlier.clone()),
                shape.checks_nothing
            ]);
            let each = shape.parts.iter().enumerate();
            parts
                .extend(each.map(|(i, p)| values![fingerprint, i, p.name, p.fingerprint, p.reach]));
        }
        self.insert("texts", "", rows).await?;
        self.insert("text_parts", "", parts).await
    }

    pub async fn shapes(&mut self, texts: &[Fingerprint]) -> Result<BTreeMap<Fingerprint, Shape>> {
        let sql = "SELECT fingerprint, earlier, checks_nothing FROM texts
                   WHERE workspace = $1 AND fingerprint IN (…)";
        let shape = |row: &Row| {
            let (earlier, checks_nothing) =
                (row.get::<Joined<_>>("earlier")?.0, row.get("checks_nothing")?);
            Ok((row.get("fingerprint")?, Shape { earlier, checks_nothing, parts: Vec::new() }))
        };
        let mut shapes = BTreeMap::from_iter(self.all_in(sql, &[], texts, shape).await?);

        let sql = "SELECT * FROM text_parts WHERE workspace = $1 AND whole IN (…) ORDER BY whole, position";
        let part = |row: &Row| {
            let (name, reach) = (row.get("name")?, row.get("reach")?);
            Ok((row.get("whole")?, Part { name, fingerprint: row.get("fingerprint")?, reach }))
        };
        for (whole, part) in self.all_in(sql, &[], texts, part).await? {
            shapes.entry(whole).and_modify(|shape| shape.parts.push(part));
        }
        Ok(shapes)
    }

    pub async fn sources(
        &mut self,
        texts: &[Fingerprint],
    ) -> Result<BTreeMap<Fingerprint, String>> {
        let sql =
            "SELECT fingerprint, source FROM texts WHERE workspace = $1 AND fingerprint IN (…)";
        let found =
            self.all_in(sql, &[], texts, |row| Ok((row.get("fingerprint")?, row.get("source")?)));
        Ok(BTreeMap::from_iter(found.await?))
    }
}
