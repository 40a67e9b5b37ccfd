//! Finding runs without reading their events.

use belay_engine::Audience;
use belay_ir::digest;
use belay_ir::time::Time;

use super::Store;
use super::database::{Cell, Row};
use super::search::Words;
use crate::{Error, Report, Status};

const PAGE: usize = 256;

/// Each part that is given must fit.
#[derive(Clone, Default)]
pub struct Filter {
    pub owner: Option<String>,
    pub agent: Option<String>,
    pub status: Option<Status>,
    /// Words that its id, its messages and the values in its report hold between them. With `owner`, that is the
    /// report as its owner sees it, so that a search cannot be used to guess a hidden value.
    pub text: Option<String>,
    pub only_approvals: bool,
    /// It asks something of a person, or is handed over.
    pub only_asking: bool,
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
    pub on_workers: bool,
    /// It has nothing to do before this time.
    pub sleeps_until: Time,
    owner: String,
    /// Absent while it runs.
    report: Option<String>,
    /// Empty if the run has nothing to hide from anyone.
    owner_report: Option<String>,
}

macro_rules! heads_where {
    ($test:expr) => {
        concat!(
            "SELECT id, number, events, started, updated, served, owner, report, owner_report, sleeps_until FROM belay_runs WHERE ",
            $test
        )
    };
}

/// The first test names a column, so that the database can use its index.
macro_rules! heads_that_fit {
    ($first:literal) => {
        concat!(
            heads_where!($first),
            " AND ($1 = '' OR owner = $1) AND ($2 = '' OR status = $2) AND ($3 = '' OR agent = $3) \
             AND (party IS NOT NULL OR CAST($4 AS BIGINT) = 0) AND served >= $5 AND number < $6 \
             AND ($8 = '' OR EXISTS \
             (SELECT 1 FROM belay_texts WHERE run = id AND seq >= $9 AND words LIKE $8 ESCAPE '!')) \
             ORDER BY number DESC LIMIT $7"
        )
    };
}

impl Head {
    fn read(row: &Row) -> Self {
        Self {
            id: row.text(0).into(),
            number: row.int(1),
            events: row.count(2),
            started: row.time(3),
            updated: row.time(4),
            on_workers: row.int(5) == 2,
            sleeps_until: row.time(9),
            owner: row.text(6).into(),
            report: row.optional(7).map(str::to_owned),
            owner_report: row.optional(8).map(str::to_owned),
        }
    }

    pub fn is_owned_by(&self, principal: &str) -> bool {
        self.owner == digest(principal)
    }

    pub fn is_running(&self) -> bool {
        self.report.is_none()
    }

    fn saved_report(&self, audience: Audience) -> Option<&str> {
        match (audience, self.owner_report.as_deref()) {
            (Audience::Admin, _) | (_, Some("")) => self.report.as_deref(),
            (Audience::Owner | Audience::Approver, saved) => saved,
            _ => None,
        }
    }
}

/// PostgreSQL cannot take a text that holds a NUL, and no name holds one.
pub(super) fn comparable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

impl Store {
    /// By the whole id.
    #[doc(hidden)]
    pub fn head(&self, id: &str) -> Result<Option<Head>, Error> {
        Ok(self.query(heads_where!("id = $1"), vec![comparable(id).into()])?.first().map(Head::read))
    }

    /// The newest first.
    #[doc(hidden)]
    pub fn list(&self, filter: &Filter, most: usize) -> Result<Vec<Head>, Error> {
        let words = Words::new(filter.text.as_deref().unwrap_or_default(), filter.owner.is_none());
        if words.is_empty() {
            return self.page(filter, &words, filter.before, most);
        }
        self.index_older_runs()?;
        let (mut found, mut before) = (Vec::new(), filter.before);
        loop {
            let page = self.page(filter, &words, before, PAGE)?;
            let is_last = page.len() < PAGE;
            for head in page {
                before = Some(head.number);
                if found.len() < most && self.has_all(&head.id, &words)? {
                    found.push(head);
                }
            }
            if is_last || found.len() >= most {
                return Ok(found);
            }
        }
    }

    /// Of the words, it asks only for the first.
    fn page(&self, filter: &Filter, words: &Words, before: Option<i64>, most: usize) -> Result<Vec<Head>, Error> {
        let status = filter.status.or(filter.only_approvals.then_some(Status::Waiting));
        let sql = match (&filter.owner, status) {
            _ if filter.only_asking => heads_that_fit!("asks = 1"),
            (Some(_), _) => heads_that_fit!("owner = $1"),
            (None, Some(_)) => heads_that_fit!("status = $2"),
            (None, None) => heads_that_fit!("number > 0"),
        };
        let cells = vec![
            filter.owner.as_ref().map(digest).unwrap_or_default().into(),
            status.map_or("", Status::name).into(),
            filter.agent.as_deref().map(comparable).unwrap_or_default().into(),
            Cell::Int(filter.only_approvals.into()),
            Cell::Int(filter.only_served.into()),
            Cell::Int(before.unwrap_or(i64::MAX)),
            most.into(),
            words.pattern().into(),
            Cell::Int(words.first_text),
        ];
        Ok(self.query(sql, cells)?.iter().map(Head::read).collect())
    }

    /// Every run that fits, read a page at a time. It ends after an error.
    #[doc(hidden)]
    pub fn each(&self, mut filter: Filter) -> impl Iterator<Item = Result<Head, Error>> {
        let mut page = Vec::new().into_iter();
        let mut is_last_page = false;
        std::iter::from_fn(move || {
            if page.len() == 0 && !is_last_page {
                let heads = self.list(&filter, PAGE);
                is_last_page = !heads.as_ref().is_ok_and(|heads| heads.len() == PAGE);
                match heads {
                    Ok(heads) => page = heads.into_iter(),
                    Err(error) => return Some(Err(error)),
                }
            }
            let head: Head = page.next()?;
            filter.before = Some(head.number);
            Some(Ok(head))
        })
    }

    /// The id of a run, from its start or from the word `last`.
    pub(crate) fn find(&self, start: &str) -> Result<String, Error> {
        if let Some(head) = self.head(start)? {
            return Ok(head.id);
        }
        let sql = "SELECT id FROM belay_runs WHERE $1 = 'last' OR substr(id, 1, length($1)) = $1 \
                   ORDER BY number DESC LIMIT 2";
        match self.query(sql, vec![comparable(start).into()])?.as_slice() {
            [only] if !start.is_empty() => Ok(only.text(0).into()),
            [latest, _] if start == "last" => Ok(latest.text(0).into()),
            [] => Err(Error::Input(format!(
                "there is no run `{start}` in the store {}; `belay runs` lists them, and --store names another store",
                self.name()
            ))),
            _ => Err(Error::Input(format!("several runs start with `{start}`; give more of the id"))),
        }
    }

    /// The whole report, for whoever can read the store.
    #[doc(hidden)]
    pub fn report_of(&self, head: &Head) -> Result<Report, Error> {
        self.report_for(head, Audience::Admin)
    }

    /// What it reported when it stopped or, if it has not, what its events give.
    #[doc(hidden)]
    pub fn report_for(&self, head: &Head, audience: Audience) -> Result<Report, Error> {
        match head.saved_report(audience).map(serde_json::from_str) {
            Some(Ok(report)) => Ok(report),
            _ => Ok(self.load(&head.id)?.fold()?.report_for(audience)),
        }
    }

    /// The latest runs, newest first.
    pub fn runs(&self, most: usize) -> Result<Vec<Report>, Error> {
        self.list(&Filter::default(), most)?.iter().map(|head| self.report_of(head)).collect()
    }
}
