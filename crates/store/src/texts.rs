//! The texts of tests, harness files and wordings, each stored once under its fingerprint.

use std::collections::BTreeMap;

use greenproof_core::text::{Fingerprint, Part, Shape, Text, TextDetails};

use crate::{
    Result, Space,
    sql::{Joined, Json, Row, values},
};

impl Space {
    /// Stores those that are new. A text never changes once stored, but its details may come later.
    pub async fn add_texts(&mut self, texts: &[Text]) -> Result<()> {
        let keys: Vec<_> = texts.iter().map(|text| text.fingerprint).collect();
        let sql = "SELECT fingerprint, LENGTH(details) + CAST(0 AS BIGINT) AS size FROM texts
                   WHERE workspace = $1 AND fingerprint IN (…)";
        let read =
            |row: &Row| Ok((row.get("fingerprint")?, row.get::<Option<i64>>("size")?.is_some()));
        let mut has_details =
            BTreeMap::<Fingerprint, bool>::from_iter(self.all_in(sql, &[], &keys, read).await?);
        let (mut rows, mut parts, mut late_details) = (Vec::new(), Vec::new(), Vec::new());
        for Text { fingerprint, source, shape } in texts {
            let details = shape.details.clone().map(Json);
            match has_details.get(fingerprint) {
                None => {
                    let earlier = Joined(shape.earlier.clone());
                    rows.push(values![fingerprint, source, earlier, shape.checks_nothing, details]);
                    for (position, Part { name, fingerprint: own, reach }) in
                        shape.parts.iter().enumerate()
                    {
                        parts.push(values![fingerprint, position, name, own, reach]);
                    }
                }
                Some(false) if details.is_some() => late_details.push((fingerprint, details)),
                Some(_) => continue,
            }
            has_details.insert(*fingerprint, shape.details.is_some());
        }
        self.insert("texts", "", rows).await?;
        for (fingerprint, details) in late_details {
            let sql = "UPDATE texts SET details = $3 WHERE workspace = $1 AND fingerprint = $2";
            self.execute(sql, &[fingerprint, &details]).await?;
        }
        self.insert("text_parts", "", parts).await
    }

    pub async fn shapes(&mut self, texts: &[Fingerprint]) -> Result<BTreeMap<Fingerprint, Shape>> {
        let sql = "SELECT fingerprint, earlier, checks_nothing, details FROM texts
                   WHERE workspace = $1 AND fingerprint IN (…)";
        let shape = |row: &Row| {
            let details: Option<Json<Box<TextDetails>>> = row.get("details")?;
            let shape = Shape {
                earlier: row.get::<Joined<_>>("earlier")?.0,
                checks_nothing: row.get("checks_nothing")?,
                parts: Vec::new(),
                details: details.map(|details| details.0),
            };
            Ok((row.get("fingerprint")?, shape))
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
