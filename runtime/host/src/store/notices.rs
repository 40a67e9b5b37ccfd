//! What webhooks are to be told. A notice is stored with the events that it tells of, so a crash loses none.

use belay_engine::log::{Event, Record};
use belay_engine::report::{Report, WaitKind, Waiting};
use belay_ir::digest;
use belay_ir::time::{Duration, Time};
use serde_json::{Value as Json, json};

use super::Store;
use super::database::{Cell, Statement};
use crate::Error;
use crate::drive::now;

/// A webhook that no server has had for this long is told nothing more, and a notice is kept for as long.
const KEPT_FOR: Duration = Duration::seconds(30 * 86_400);
/// The notices of one webhook that are sent at once.
const AT_ONCE: usize = 32;

pub struct Notice {
    pub id: String,
    pub body: String,
    pub at: Time,
    /// With the one that is about to be made.
    pub attempts: usize,
}

/// For a step that has stopped its run. `report` is as the run's owner may see it, and `events` counts the whole log.
pub(super) fn statements(report: &Report, records: &[Record], events: usize) -> Vec<Statement> {
    let stops = |record: &&Record| matches!(record.event, Event::Waiting { .. } | Event::Ended { .. });
    let Some(Record { at, event }) = records.iter().rfind(stops) else { return Vec::new() };
    let of_wait = |kind, wait: &Waiting| {
        (kind, wait.id.clone(), json!({ "id": wait.id, "action": wait.action, "of": wait.of, "needs": wait.needs }))
    };
    let notices: Vec<(&str, String, Json)> = match event {
        Event::Ended { status, .. } => {
            vec![("run.ended", format!("{} {events}", report.run), json!({ "status": status }))]
        }
        _ => {
            let unknown = report.waiting.iter().filter(|wait| wait.kind == WaitKind::Outcome);
            let approvals = report.open_approvals().map(|wait| of_wait("approval.requested", wait));
            approvals.chain(unknown.map(|wait| of_wait("outcome.unknown", wait))).collect()
        }
    };
    let statement = |(kind, about, mut data): (&str, String, Json)| {
        (data["run"], data["agent"]) = (json!(report.run), json!(report.agent));
        let body = json!({ "type": kind, "timestamp": at, "data": data }).to_string();
        let sql = "INSERT INTO belay_notices SELECT webhook, $1, $2, $3, 0, $3, NULL FROM belay_webhooks \
                   WHERE expires > $3 ON CONFLICT DO NOTHING";
        Statement(sql, vec![format!("msg_{}", &digest(about)[..32]).into(), body.into(), (*at).into()])
    };
    notices.into_iter().map(statement).collect()
}

impl Store {
    /// From now on, every process that uses the store leaves notices for these addresses.
    #[doc(hidden)]
    pub fn subscribe(&self, addresses: &[&str]) -> Result<(), Error> {
        let sql =
            "INSERT INTO belay_webhooks VALUES ($1, $2) ON CONFLICT (webhook) DO UPDATE SET expires = excluded.expires";
        let renewal = |address: &&str| Statement(sql, vec![digest(address).into(), now().after(KEPT_FOR).into()]);
        let old = Statement("DELETE FROM belay_notices WHERE at < $1", vec![now().after(Duration(-KEPT_FOR.0)).into()]);
        self.commit(addresses.iter().map(renewal).chain([old]).collect())
    }

    /// Takes the notices that are due. They are due again after `patience`, unless they are settled first.
    #[doc(hidden)]
    pub fn claim_notices(&self, address: &str, patience: Duration) -> Result<Vec<Notice>, Error> {
        let (webhook, now) = (Cell::from(digest(address)), now());
        let due = "SELECT id FROM belay_notices WHERE webhook = $1 AND due > 0 AND due <= $2 ORDER BY due LIMIT $3";
        let due = self.query(due, vec![webhook.clone(), now.into(), AT_ONCE.into()])?;
        if due.is_empty() {
            return Ok(Vec::new());
        }
        let (claim, until) = (Cell::from(fastrand::u64(..).to_string()), Cell::from(now.after(patience)));
        let sql = "UPDATE belay_notices SET claim = $3, due = $4, attempts = attempts + 1 \
                   WHERE webhook = $1 AND id = $2 AND due > 0 AND due <= $5";
        let cells = |id: &str| vec![webhook.clone(), id.into(), claim.clone(), until.clone(), now.into()];
        self.commit(due.iter().map(|row| Statement(sql, cells(row.text(0)))).collect())?;
        let sql = "SELECT id, body, at, attempts FROM belay_notices WHERE webhook = $1 AND due > 0 AND claim = $2";
        let claimed = self.query(sql, vec![webhook.clone(), claim.clone()])?.into_iter();
        Ok(claimed
            .map(|row| Notice {
                id: row.text(0).into(),
                body: row.text(1).into(),
                at: row.time(2),
                attempts: row.count(3),
            })
            .collect())
    }

    /// With `again`, it is sent once more at that time.
    #[doc(hidden)]
    pub fn settle_notice(&self, address: &str, notice: &Notice, again: Option<Time>) -> Result<(), Error> {
        let sql = "UPDATE belay_notices SET due = $3 WHERE webhook = $1 AND id = $2 AND due > 0";
        let cells = vec![digest(address).into(), notice.id.as_str().into(), again.unwrap_or_default().into()];
        self.commit(vec![Statement(sql, cells)])
    }
}
