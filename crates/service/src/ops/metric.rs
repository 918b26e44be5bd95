use greenproof_api::{Error, Page, Title, ops::*};
use greenproof_core::product::Direction;
use greenproof_store::{Counter, MetricFilter, MetricRecord, ReadingRecord};

use super::product::check_branch;
use crate::{
    call::{Call, Handle, cursor},
    fault::{Result, found},
};

const FEW_VALUES: u32 = 12;
const MANY_VALUES: u32 = 200;

impl Handle for DefineMetric {
    type Answer = Metric;

    async fn handle(self, call: &mut Call) -> Result<Metric> {
        check_branch(call).await?;
        let without_target = self.remove_target == Some(true);
        if without_target && self.target.is_some() {
            return Err(Error::invalid("Give `target` or `removeTarget`, not both.").into());
        }
        let old = match named(call, &self.name).await? {
            Some(old) => old,
            None => MetricRecord {
                id: call.space.next(Counter::Metric).await?,
                name: self.name.into(),
                description: String::new(),
                unit: String::new(),
                target: None,
                direction: Direction::Higher,
                kpi: false,
            },
        };
        let metric = MetricRecord {
            description: self.description.map_or(old.description, String::from),
            unit: self.unit.map_or(Ok(old.unit), |unit| {
                unit.name_or_nobody().map(Option::unwrap_or_default)
            })?,
            target: self.target.or(old.target).filter(|_| !without_target),
            direction: self.direction.unwrap_or(old.direction),
            kpi: self.kpi.unwrap_or(old.kpi),
            ..old
        };
        call.space.put_metric(&metric).await?;
        let target =
            metric.target.map_or("no target".into(), |target| format!("the target {target}"));
        call.log(format!("metric {}", metric.id), format!("{} has {target}", metric.name)).await?;
        shown(call, metric, FEW_VALUES).await
    }
}

impl Handle for RecordMetric {
    type Answer = Metric;

    async fn handle(self, call: &mut Call) -> Result<Metric> {
        check_branch(call).await?;
        let metric = existing(call, &self.name).await?;
        let note = self.note.map(String::from).unwrap_or_default();
        let reading = ReadingRecord { at: self.at.unwrap_or(call.now), value: self.value, note };
        call.space.put_reading(metric.id, &reading).await?;
        let summary = format!("{} was {} at {}", metric.name, reading.value, reading.at);
        call.log(format!("metric {}", metric.id), summary).await?;
        shown(call, metric, FEW_VALUES).await
    }
}

impl Handle for ListMetrics {
    type Answer = Page<Metric>;

    async fn handle(self, call: &mut Call) -> Result<Page<Metric>> {
        if let Some(name) = &self.name {
            let metric = existing(call, name).await?;
            return Ok(Page {
                items: vec![shown(call, metric, MANY_VALUES).await?],
                next_cursor: None,
            });
        }
        let (limit, after) = (self.limit.unwrap_or_default(), cursor(self.cursor)?);
        let filter =
            MetricFilter { name: None, kpi: self.kpi, after, limit: Some(limit.and_one()) };
        let mut metrics = Vec::new();
        for metric in call.space.metrics(&filter).await? {
            metrics.push(shown(call, metric, FEW_VALUES).await?);
        }
        Ok(Page::of(metrics, limit, |metric| metric.id))
    }
}

async fn named(call: &mut Call, name: &Title) -> Result<Option<MetricRecord>> {
    let filter = MetricFilter { name: Some(name.to_string()), ..MetricFilter::default() };
    Ok(call.space.metrics(&filter).await?.pop())
}

async fn existing(call: &mut Call, name: &Title) -> Result<MetricRecord> {
    found(
        named(call, name).await?,
        format!("metric `{name}`"),
        "metric.list, or define it with metric.define",
    )
}

async fn shown(call: &mut Call, metric: MetricRecord, most: u32) -> Result<Metric> {
    let MetricRecord { id, name, description, unit, target, direction, kpi } = metric;
    let readings = call.space.readings(id, most).await?;
    let latest = readings.first().map(|reading| reading.value);
    let on_target = latest.zip(target).map(|(value, target)| direction.meets(value, target));
    let values = readings.into_iter().rev().map(|ReadingRecord { at, value, note }| Reading {
        at,
        value,
        note,
    });
    Ok(Metric {
        id,
        name,
        description,
        unit,
        target,
        direction,
        kpi,
        latest,
        on_target,
        values: values.collect(),
    })
}
