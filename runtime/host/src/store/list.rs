//! Finding runs without reading their events.

use belay_ir::digest;
use belay_ir::time::Time;

use super::Store;
use super::database::{Cell, Row};
use crate::{Error, Report, Status};

/// Each part that is given must fit.
#[derive(Clone, Default)]
pub struct Filter {
    pub owner: Option<String>,
    pub agent: Option<String>,
    pub status: Option<Status>,
    /// Words that its id, its first message or a value in its report holds.
    pub text: Option<String>,
    pub only_approvals: bool,
    pub only_served: bool,
    /// A run's `number`, to go on from the end of an earlier page.
    pub before: Option<i64>,
}

/// A run as of its last event.
pub struct Head {
    pub id: String,
    pub number: i64,
    pub events: usize,
    pub started: Time,
    pub updated: Time,
    pub(crate) on_workers: bool,
    owner: String,
    /// Absent while it runs.
    pub(super) report: Option<String>,
}

macro_rules! heads_where {
    ($test:expr) => {
        concat!("SELECT id, number, events, started, updated, owner, report, served FROM belay_runs WHERE ", $test)
    };
}

impl Head {
    fn read(row: &Row) -> Self {
        let time = |column| Time(i128::from(row.int(column)) * 1_000_000);
        let (id, owner, report) = (row.text(0).into(), row.text(5).into(), row.optional(6).map(str::to_owned));
        Self {
            id,
            number: row.int(1),
            events: row.count(2),
            started: time(3),
            updated: time(4),
            on_workers: row.int(7) == 2,
            owner,
            report,
        }
    }

    pub fn is_owned_by(&self, principal: &str) -> bool {
        self.owner == digest(principal)
    }

    pub fn is_running(&self) -> bool {
        self.report.is_none()
    }
}

/// PostgreSQL cannot compare a text that holds a NUL, and no name holds one.
fn name(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

impl Store {
    /// By the whole id.
    #[doc(hidden)]
    pub fn head(&self, id: &str) -> Result<Option<Head>, Error> {
        Ok(self.query(heads_where!("id = $1"), vec![name(id).into()])?.first().map(Head::read))
    }

    /// The newest first.
    #[doc(hidden)]
    pub fn list(&self, filter: &Filter, most: usize) -> Result<Vec<Head>, Error> {
        // The first test names a column, so that the database can use its index.
        macro_rules! sql {
            ($first:literal) => {
                concat!(
                    heads_where!($first),
                    " AND ($1 = '' OR owner = $1) AND ($2 = '' OR status = $2) AND ($3 = '' OR agent = $3) \
                     AND (party IS NOT NULL OR CAST($4 AS BIGINT) = 0) AND served >= $5 AND number < $6 \
                     AND ($8 = '' OR replace(lower(coalesce(report, id || agent)), lower($9), '') LIKE lower($8) ESCAPE '!' \
                     OR EXISTS (SELECT 1 FROM belay_events WHERE run = id AND seq < 6 AND record LIKE '%\"type\":\"message\"%' \
                     AND lower(record) LIKE lower('%\"text\":\"' || $8) ESCAPE '!')) \
                     ORDER BY number DESC LIMIT $7"
                )
            };
        }
        let status = filter.status.or(filter.only_approvals.then_some(Status::Waiting));
        let sql = match (&filter.owner, status) {
            (Some(_), _) => sql!("owner = $1"),
            (None, Some(_)) => sql!("status = $2"),
            (None, None) => sql!("number > 0"),
        };
        let texts = [
            filter.owner.as_ref().map(digest),
            status.map(|status| status.name().into()),
            filter.agent.as_deref().map(name),
        ];
        let numbers = [filter.only_approvals.into(), filter.only_served.into(), filter.before.unwrap_or(i64::MAX)];
        let cells = texts.into_iter().map(|text| text.unwrap_or_default().into()).chain(numbers.map(Cell::Int));
        // The words are looked for as JSON writes them, though not as the name of a field.
        let quoted = serde_json::json!(filter.text.as_deref().unwrap_or_default()).to_string();
        let pattern = match &quoted[1..quoted.len() - 1] {
            "" => String::new(),
            words => format!("%{}%", words.replace('!', "!!").replace('%', "!%").replace('_', "!_")),
        };
        let cells = cells.chain([most.into(), pattern.into(), format!("{quoted}:").into()]);
        Ok(self.query(sql, cells.collect())?.iter().map(Head::read).collect())
    }

    /// Every run that fits, read a page at a time.
    #[doc(hidden)]
    pub fn each(&self, mut filter: Filter) -> impl Iterator<Item = Result<Head, Error>> {
        let mut is_done = false;
        let pages = std::iter::from_fn(move || {
            let page = (!is_done).then(|| self.list(&filter, 256))?;
            filter.before = page.as_ref().ok().and_then(|heads| Some(heads.last()?.number));
            is_done = filter.before.is_none();
            Some(page.map_or_else(|error| vec![Err(error)], |heads| heads.into_iter().map(Ok).collect()))
        });
        pages.flatten()
    }

    /// The id of a run, from its start or from the word `last`.
    pub(crate) fn find(&self, start: &str) -> Result<String, Error> {
        if let Some(head) = self.head(start)? {
            return Ok(head.id);
        }
        let sql = "SELECT id FROM belay_runs WHERE $1 = 'last' OR substr(id, 1, length($1)) = $1 ORDER BY number DESC LIMIT 2";
        match self.query(sql, vec![name(start).into()])?.as_slice() {
            [only] if !start.is_empty() => Ok(only.text(0).into()),
            [latest, _] if start == "last" => Ok(latest.text(0).into()),
            [] => Err(Error::Input(format!(
                "there is no run `{start}` in the store {}; `belay runs` lists them, and --store names another store",
                self.name()
            ))),
            _ => Err(Error::Input(format!("several runs start with `{start}`; give more of the id"))),
        }
    }

    /// What it reported when it stopped or, if it has not, what its events give.
    #[doc(hidden)]
    pub fn report_of(&self, head: &Head) -> Result<Report, Error> {
        head.report
            .as_ref()
            .and_then(|saved| serde_json::from_str(saved).ok())
            .map_or_else(|| self.report(&head.id), Ok)
    }

    /// The latest runs, newest first.
    pub fn runs(&self, most: usize) -> Result<Vec<Report>, Error> {
        self.list(&Filter::default(), most)?.iter().map(|head| self.report_of(head)).collect()
    }
}
